import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The folders of lib/. Each may import those of earlier tiers. */
const TIERS = [
  ['errors', 'support'],
  ['classify'],
  ['policy'],
  ['options'],
  ['parts'],
  ['call'],
  ['circuit'],
  ['registry'],
  ['http', 'decorators'],
  ['nest', 'nuxt', 'nitro', 'node', 'otel', 'redis', 'cli'],
];
const SUBPATHS = TIERS.at(-1);

/** The folders of its own tier that a folder may import. */
const SIBLINGS = {
  errors: ['support'],
  support: ['errors'],
  cli: ['redis', 'node'],
  nest: ['node'],
  nitro: ['node'],
  nuxt: ['nitro', 'node'],
};

/** The packages that a folder may import, as patterns. */
const PACKAGES = {
  http: ['ofetch$'],
  decorators: ['reflect-metadata$'],
  nest: ['node:http$', '@nestjs/', 'rxjs$'],
  nuxt: ['@nuxt/(kit|schema)$'],
  nitro: ['node:http$'],
  node: ['node:'],
  otel: ['@opentelemetry/api$'],
  redis: ['ioredis$'],
  cli: ['node:', 'ioredis$', 'redis$'],
};

function restrictImports(files, { folders, packages = [] }) {
  const patterns = [
    {
      regex: folders,
      message: 'A folder imports only earlier ones: see TIERS in eslint.config.mjs.',
    },
    {
      regex: `^(?!${['\\.', ...packages].join('|')})`,
      message: 'This folder does not depend on that package.',
    },
  ];
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const folderOrder = TIERS.flatMap((tier, index) =>
  tier.map((folder) => {
    const barred = TIERS.slice(index)
      .flat()
      .filter((other) => other !== folder && !SIBLINGS[folder]?.includes(other));
    // The main entry exports every folder but the subpaths, so only they may import it.
    const mainEntry = tier === SUBPATHS ? '' : '|^\\.\\.(/index)?$';
    return restrictImports(`lib/${folder}/**`, {
      folders: `^(\\.\\./)+(${barred.join('|')})(/|$)${mainEntry}`,
      packages: PACKAGES[folder],
    });
  }),
);

export default defineConfig(
  globalIgnores(['**/dist', '**/.nuxt', '**/.output', 'coverage', 'reports', '.stryker-tmp']),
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
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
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
  restrictImports('lib/*.ts', {
    folders: `^\\./(${SUBPATHS.join('|')})(/|$)`,
    packages: PACKAGES.http,
  }),
  folderOrder,
);
