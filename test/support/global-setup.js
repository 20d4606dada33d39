import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const asScript = {
  name: 'as-script',
  setup(bundler) {
    // The interactive screen awaits at the top level, which a script cannot. It needs a terminal anyway.
    bundler.onResolve({ filter: /^\.\/interface-/ }, () => ({ external: true }));
    // The script is handed its require().
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace('__mljobRequire(import.meta.url)', 'requireBuiltin'),
    }));
  },
};

/** Joins the chunks of the built program into the one script that scripts/harness/in-process.ts runs. */
async function joinChunks(entry) {
  const directory = mkdtempSync(join(tmpdir(), 'mljob-script-'));
  process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
  const outfile = join(directory, 'main.cjs');
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    // A script cannot import, not even Node's own modules.
    supported: { 'dynamic-import': false },
    banner: { js: "'use strict'; const requireBuiltin = require;" },
    plugins: [asScript],
    logLevel: 'error',
  });
  return outfile;
}

export default async function globalSetup({ rootDir }) {
  // The workers keep every core busy, so more threads in each Go server would only spin.
  process.env.GOMAXPROCS ??= '1';
  const entry = join(rootDir, 'dist/main.js');
  if (existsSync(entry)) process.env.MLJOB_TEST_SCRIPT = await joinChunks(entry);
}
