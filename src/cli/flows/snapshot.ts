import { existsSync } from 'node:fs';
import manifest from '../../../package.json' with { type: 'json' };
import { EXIT } from '../../base/errors.ts';
import { checkDestination, writeSnapshot } from '../../files/snapshot-file.ts';
import { skippedLines } from '../../output/skipped.ts';
import { changedFindingsNotice, snapshotReport } from '../../output/snapshot.ts';
import { takeSnapshot } from '../../services/take-snapshot.ts';
import { usageError } from '../argv.ts';
import { type Invocation, queryFor, scanCluster, type SessionFlags, withCluster } from '../session.ts';

interface SnapshotInvocation extends Invocation {
  flags: SessionFlags & { to?: string; 'no-logs'?: boolean };
}

export async function runSnapshot(invocation: SnapshotInvocation): Promise<number> {
  const { words, flags, terminal } = invocation;
  const path = flags.to;
  if (!path || path === '-') throw usageError('snapshot', 'name the file to write, as in --to case.jsonl.gz');
  await checkDestination(path);
  const replaces = existsSync(path);
  return withCluster(invocation, async (cluster) => {
    const { inventory } = await scanCluster(invocation, cluster, await queryFor(invocation, cluster));
    const taking = takeSnapshot(inventory, {
      selection: { words: [...words], kinds: flags.kind ?? [], selector: flags.selector ?? '' },
      withLogs: !flags['no-logs'],
      writtenBy: manifest.version,
    });
    const taken = await terminal.withProgress(() => 'Gathering evidence...', taking);
    const bytes = await writeSnapshot(path, taken.snapshot);
    terminal.print(snapshotReport(taken, { path, bytes, replaces }, terminal.style));
    terminal.notice([
      ...changedFindingsNotice(taken, terminal.noticeStyle),
      ...skippedLines(taken.skipped, terminal.noticeStyle),
    ]);
    return inventory.source.incomplete ? EXIT.couldNotRun : EXIT.ok;
  });
}
