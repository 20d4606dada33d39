import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { ensureBinaries } from '../harness/binaries.ts';
import { buildArchive, downloadSize, MAX_ARCHIVE_BYTES } from '../release/archive.ts';
import { PLATFORMS } from '../release/platforms.ts';
import { judged } from './table.ts';

export async function archiveSizes() {
  const kubectl = gzipSync(readFileSync((await ensureBinaries()).kubectl)).length;
  const sizes = PLATFORMS.map((platform) => buildArchive(platform).archive.length);
  const [smallest, largest] = [Math.min(...sizes), Math.max(...sizes)];
  return [
    [
      `krew archives, ${sizes.length} platforms`,
      `kubectl, gzipped: ${downloadSize(kubectl)}`,
      judged(`${downloadSize(smallest)} to ${downloadSize(largest)}`, largest <= MAX_ARCHIVE_BYTES),
      '',
      downloadSize(MAX_ARCHIVE_BYTES),
    ],
  ];
}
