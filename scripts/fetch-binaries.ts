import { ensureBinaries, findTmux, NoBinariesError } from '../test/support/binaries.ts';

try {
  await ensureBinaries();
  findTmux();
} catch (error) {
  if (!(error instanceof NoBinariesError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
