// A job's outcome, under the names that operators commonly give those fields.
import type { Path } from '../../base/json/path.ts';
import { type JsonObject, listAt, numberAt, stringAt } from '../../base/json/value.ts';
import { formatAge } from '../../base/text/phrases.ts';
import { trueCondition } from '../../kube/conditions.ts';
import { parseTime } from '../../kube/metadata.ts';
import type { FailureAccount } from '../kind.ts';

/** Negative infinity if it does not say. */
export function endOf(job: JsonObject, fields: readonly string[] = ['completionTime']): number {
  const times = [
    ...fields.map((key) => stringAt(job, 'status', ...key.split('.'))),
    ...listAt(job, 'status', 'conditions').map((condition) => stringAt(condition, 'lastTransitionTime')),
  ];
  return times.reduce((latest, time) => Math.max(latest, parseTime(time) ?? -Infinity), -Infinity);
}

export const failureReasonOf = (job: JsonObject): string | undefined =>
  stringAt(trueCondition(job, 'Failed'), 'reason');

/** `path` is that of the deadline in seconds. */
export function deadlineAccount(job: JsonObject, path: Path): FailureAccount {
  const seconds = numberAt(job, ...path);
  const field = String(path.at(-1));
  return {
    summary: `The job was stopped at its ${field}${seconds === undefined ? '' : `, after ${formatAge(seconds * 1000)}`}. Time spent waiting for nodes and images counts too.`,
    remedy: `Raise or remove ${field}, unless the job was stuck, and submit the job again.`,
    outlook: 'change',
    path: seconds === undefined ? undefined : path,
    stopsPods: true,
  };
}
