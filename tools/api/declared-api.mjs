import { resolve, sep } from 'node:path';
import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true });
const byName = (a, b) => a.name.localeCompare(b.name, 'en');
const isOurs = (file) => resolve(file.fileName).startsWith(resolve('dist') + sep);

/** The top-level statements of the build that declare a symbol. */
function statementsOf(symbol) {
  return (symbol.declarations ?? [])
    .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
    .filter(({ parent }) => parent && ts.isSourceFile(parent) && isOurs(parent));
}

function print(symbol, prefix) {
  return statementsOf(symbol)
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
    .map((text) => prefix + text.replace(/^declare /, '').replace(/^\s*#private;\n/m, ''))
    .join('\n');
}

/** What the declaration files of the package's entry points say. */
export class DeclaredApi {
  #program;
  #checker;
  #files;

  constructor(files) {
    this.#files = files;
    this.#program = ts.createProgram(files, {
      strict: true,
      module: ts.ModuleKind.NodeNext,
      target: ts.ScriptTarget.ES2022,
      types: [],
    });
    this.#checker = this.#program.getTypeChecker();
  }

  /** Type errors in the declarations, which a user's `skipLibCheck` would turn into `any`. */
  errors() {
    const host = ts.createCompilerHost({});
    return this.#program
      .getSourceFiles()
      .filter(isOurs)
      .flatMap((file) => ts.getPreEmitDiagnostics(this.#program, file))
      .map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim());
  }

  /** The names that an entry point declares to exist at run time. */
  values(file) {
    const { exports } = this.#module(file);
    const type = this.#checker.getTypeOfSymbol(this.#module(file));
    return type
      .getProperties()
      .map(({ name }) => name)
      .filter((name) => !exports.get(name)?.declarations.some(ts.isTypeOnlyExportDeclaration));
  }

  /** An entry point's exports, in alphabetical order and without comments. */
  exported(file) {
    const values = this.values(file);
    return this.#exports(file).map((alias) => {
      const foreign = `export ${values.includes(alias.name) ? '' : 'type '}{ ${alias.name} };`;
      return print(this.#target(alias), 'export ') || foreign;
    });
  }

  /** The declarations that the exports refer to, and that no entry point exports. */
  referred() {
    const exported = this.#files.flatMap((file) => this.#exports(file));
    const reached = new Set(exported.map((alias) => this.#target(alias)));
    const exportCount = reached.size;
    const visit = (node) => {
      const symbol = ts.isIdentifier(node) && this.#checker.getSymbolAtLocation(node);
      if (symbol) reached.add(this.#target(symbol));
      node.forEachChild(visit);
    };
    for (const symbol of reached) statementsOf(symbol).forEach(visit);
    return [...reached]
      .slice(exportCount)
      .sort(byName)
      .map((symbol) => print(symbol, ''))
      .filter(Boolean);
  }

  #module(file) {
    return this.#checker.getSymbolAtLocation(this.#program.getSourceFile(file));
  }

  #exports(file) {
    return this.#checker.getExportsOfModule(this.#module(file)).toSorted(byName);
  }

  #target(symbol) {
    return symbol.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(symbol) : symbol;
  }
}
