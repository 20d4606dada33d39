// Builds the krew archives, writes their manifest, and prints the archives' paths.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parseDocument } from 'yaml';
import { ROOT } from '../harness/run.ts';
import { buildArchive, requireWithinLimit } from './archive.ts';
import { hostPlatform, PLATFORMS } from './platforms.ts';

const USAGE = 'Usage: npm run release -- [--base-url URL] [--host-only] [--out DIR] [--manifest FILE]';
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const version = `v${JSON.parse(read('package.json')).version}`;

function parseOptions() {
  try {
    const { values } = parseArgs({
      options: {
        // krew requires an address even when it is given the archive. This one is reserved never to resolve.
        'base-url': { type: 'string', default: 'https://unpublished.invalid' },
        'host-only': { type: 'boolean', default: false },
        out: { type: 'string', default: join(ROOT, 'release') },
        manifest: { type: 'string' },
      },
    });
    if (!/^https?:\/\/[^/]/.test(values['base-url'])) throw new Error('--base-url must be an http or https URL');
    return values;
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** Gives the platform's entry in the manifest. */
function release(platform, options) {
  const { os, arch } = platform;
  const { bin, archive } = buildArchive(platform);
  const name = `kubectl-mljob-${version}-${os}-${arch}.tar.gz`;
  requireWithinLimit(name, archive);
  writeFileSync(join(options.out, name), archive);
  console.log(join(options.out, name));
  return {
    selector: { matchLabels: { os, arch } },
    uri: `${options['base-url'].replace(/\/+$/, '')}/${name}`,
    sha256: createHash('sha256').update(archive).digest('hex'),
    bin,
  };
}

const options = parseOptions();
mkdirSync(options.out, { recursive: true });
// An archive of an earlier run would be uploaded with these.
for (const name of readdirSync(options.out)) {
  if (/^kubectl-mljob-v.*\.tar\.gz$/.test(name)) rmSync(join(options.out, name));
}
const platforms = (options['host-only'] ? [hostPlatform()] : PLATFORMS).map((platform) => release(platform, options));

const manifest = parseDocument(read('plugin.yaml'));
manifest.setIn(['spec', 'version'], version);
manifest.setIn(['spec', 'platforms'], platforms);
// An index wants the file named after the plugin.
writeFileSync(join(options.out, 'mljob.yaml'), String(manifest));
// The committed manifest must keep every platform.
const copy = options.manifest ?? (options['host-only'] ? undefined : join(ROOT, 'plugin.yaml'));
if (copy) writeFileSync(copy, String(manifest));
