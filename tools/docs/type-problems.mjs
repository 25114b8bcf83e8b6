import { resolve } from 'node:path';
import ts from 'typescript';

const { options: STRICT } = ts.convertCompilerOptionsFromJson(
  {
    strict: true,
    noEmit: true,
    target: 'es2023',
    module: 'preserve',
    moduleDetection: 'force',
    types: ['node', 'jest'],
    skipLibCheck: true,
  },
  '.',
);

const NEST_IMPORT = /['"](@nestjs\/[^'"]+|ofetch-breaker\/nest)['"]/;

/** Each block is a file in the project that has the SDKs installed, and this package's `dist/`. */
const fileOf = ({ path, line }) => resolve('spec/ecosystem', `${path}.${line}.ts`);

function compile(blocks, decoratorOptions) {
  const files = new Map(blocks.map((block) => [fileOf(block), block]));
  const options = { ...STRICT, ...decoratorOptions };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => files.get(resolve(name))?.code ?? ts.sys.readFile(name);
  const program = ts.createProgram([...files.keys()], options, host);

  return ts.getPreEmitDiagnostics(program).map(({ file, start, code, messageText }) => {
    const message = `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
    const block = file && files.get(resolve(file.fileName));
    if (!block) return `${file?.fileName ?? 'tsc'}: ${message}`;
    return `${block.path}:${block.line + file.getLineAndCharacterOfPosition(start).line}: ${message}`;
  });
}

/** A line for each type error. Nest needs `experimentalDecorators`; other blocks must not mind. */
export function typeProblems(blocks) {
  const legacy = compile(blocks, { experimentalDecorators: true, emitDecoratorMetadata: true });
  const standard = compile(blocks.filter(({ code }) => !NEST_IMPORT.test(code)));
  const standardOnly = standard.filter((problem) => !legacy.includes(problem));
  return [...legacy, ...standardOnly.map((problem) => `${problem} (with standard decorators)`)];
}
