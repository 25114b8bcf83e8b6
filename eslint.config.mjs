import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const CORE = ['support', 'errors', 'options', 'classify', 'circuit'];
const EDGES = ['http', 'decorators'];
const SUBPATHS = ['nest', 'otel', 'redis'];

/** Imports run one way: from the subpaths to the edges to the registry to the core. */
function layer(folders, { above, packages = [] }) {
  const patterns = [
    { regex: `^\\.\\./(${above.join('|')})(/|$)`, message: 'Imports run towards the core.' },
    {
      regex: `^(?!\\.${packages.map((name) => `|${name}`).join('')})`,
      message: 'This folder does not depend on that package.',
    },
  ];
  return {
    files: folders.map((folder) => `lib/${folder}/**`),
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  globalIgnores(['**/dist', 'coverage', 'reports', '.stryker-tmp']),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    ignores: ['lib/**'],
    languageOptions: { globals: { ...globals.node, ...globals.jest } },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['lib/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // ofetch still honours `params`.
      '@typescript-eslint/no-deprecated': ['error', { allow: ['params'] }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // A breaker passes on whatever was thrown.
      '@typescript-eslint/prefer-promise-reject-errors': 'off',
      '@typescript-eslint/only-throw-error': 'off',
    },
  },
  {
    rules: {
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
    },
  },
  layer(CORE, { above: ['registry', ...EDGES, ...SUBPATHS] }),
  layer(['registry'], { above: [...EDGES, ...SUBPATHS] }),
  layer(['http'], { above: ['decorators', ...SUBPATHS], packages: ['ofetch$'] }),
  layer(['decorators'], { above: ['http', ...SUBPATHS], packages: ['reflect-metadata$'] }),
  layer(['nest'], { above: SUBPATHS, packages: ['@nestjs/', 'rxjs$'] }),
  layer(['otel'], { above: SUBPATHS, packages: ['@opentelemetry/api$'] }),
  layer(['redis'], { above: SUBPATHS }),
);
