const { transformSync } = require('esbuild');

module.exports = {
  process: (source, sourcefile) =>
    transformSync(source, {
      sourcefile,
      loader: sourcefile.endsWith('x') ? 'tsx' : 'ts',
      format: 'esm',
      target: 'esnext',
      jsx: 'automatic',
      sourcemap: 'inline',
    }),
};
