// Runs that share a history take turns on a job. Each saves its entry before it looks for the others', so of two that
// overlap, at least one sees the other.
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, RejectedError } from '../../base/errors.ts';
import { describeRef } from '../../kube/metadata.ts';
import { unfinishedHere, type ClusterEntry } from '../../store/history.ts';
import type { Plan } from '../plan.ts';
import type { Workspace } from '../workspace.ts';
import { pollFor } from './run.ts';

/** No step takes this long, so the pid of an older entry has been given to another process. */
const MAX_STEP_MS = 120_000;
const MAX_WAIT_MS = 30_000;
const MAX_JITTER_MS = 300;

function isRunning({ worker }: ClusterEntry): boolean {
  if (!worker || worker.pid === process.pid || !(Date.now() - Date.parse(worker.time) < MAX_STEP_MS)) return false;
  try {
    // Signal 0 only asks whether the process exists.
    return worker.pid > 0 && process.kill(worker.pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

export function isBeingChanged(workspace: Workspace, { object }: Plan): boolean {
  return unfinishedHere(workspace).some(
    (entry) => describeRef(entry.plan.object) === describeRef(object) && isRunning(entry),
  );
}

export async function waitForTurn(workspace: Workspace, plan: Plan): Promise<void> {
  if (!(await pollFor(MAX_WAIT_MS, () => Promise.resolve(!isBeingChanged(workspace, plan))))) {
    throw new RejectedError(`another kubectl mljob on this machine is changing ${describeRef(plan.object)}`, [
      'Nothing was changed. Run the command again once that has ended.',
    ]);
  }
  // Both may have stepped back.
  await sleep(Math.random() * MAX_JITTER_MS);
}
