import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

/** TypeScript's two ways to compile a decorator. */
export const MODES = [
  ['experimentalDecorators', { experimentalDecorators: true, emitDecoratorMetadata: true }],
  ['standard decorators', { experimentalDecorators: false }],
] as const;

const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.CommonJS,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  strict: true,
  skipLibCheck: true,
  types: [],
  paths: { 'ofetch-breaker': [join(__dirname, '../../lib')] },
};

/** Compiles a file in one mode and runs it, with the caller's `require` for its imports. */
export function runInMode(path: string, mode: ts.CompilerOptions, load: (id: string) => unknown) {
  const compilerOptions = { ...OPTIONS, ...mode };
  const { outputText } = ts.transpileModule(readFileSync(path, 'utf8'), { compilerOptions });
  new Function('require', 'exports', 'jest', outputText)(load, {}, jest);
  return outputText;
}

/** The library and the standard declarations are parsed once for both modes. */
const parsed = new Map<string, ts.SourceFile | undefined>();

/** Type-checks each source as a module of its own, and returns each one's errors. */
export function compileErrors(sources: string[], mode: ts.CompilerOptions) {
  const options = { ...OPTIONS, ...mode };
  const paths = sources.map((_, index) => join(__dirname, `source-${index}.ts`));
  const disk = ts.createCompilerHost(options);
  const program = ts.createProgram(paths, options, {
    ...disk,
    getSourceFile(path, version) {
      const index = paths.indexOf(path);
      if (index >= 0) return ts.createSourceFile(path, sources[index], version);
      if (!parsed.has(path)) parsed.set(path, disk.getSourceFile(path, version));
      return parsed.get(path);
    },
  });
  return paths.map((path) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ code, messageText }) => `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
  });
}
