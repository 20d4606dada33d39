import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Data flows one way. A layer may import only the layers before it.
const LAYERS =
  'json text objects decode kinds files cluster inventory logs diff rules repair guard output tui cli'.split(' ');
const PURE_LAYERS = ['json', 'text', 'objects', 'decode', 'kinds', 'logs', 'diff', 'rules'];
const IO_MODULES = ['node:fs', 'node:fs/*', 'node:http', 'node:https', 'node:net', 'node:child_process'];

const importDirection = LAYERS.map((layer, index) => {
  const later = [...LAYERS.slice(index + 1), ...(layer === 'cli' ? [] : ['commands'])];
  const patterns = later.map((name) => ({
    regex: `^(\\.\\./)+${name}/`,
    message: `src/${layer} comes before ${name} and may not import it.`,
  }));
  if (PURE_LAYERS.includes(layer)) {
    patterns.push({ group: [...IO_MODULES, '../cluster/*', '../files/*'], message: `src/${layer} does no I/O.` });
  }
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default tseslint.config(
  { ignores: ['dist', 'release', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}', 'commands/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['test/**/*.{ts,tsx}', 'scripts/**/*.ts'],
    extends: [tseslint.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  ...importDirection,
);
