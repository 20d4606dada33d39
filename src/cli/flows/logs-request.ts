// What the command line of `logs` asks for, and whether the job has it.
import { UserError } from '../../base/errors.ts';
import { listed } from '../../base/text/phrases.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import {
  containerLogsOf,
  hasRole,
  isWanted,
  type ContainerLog,
  type LogFilter,
  type LogRange,
} from '../../inventory/container-logs.ts';
import { namedJobs, type Inventory, type Query } from '../../inventory/inventory.ts';
import { type Job, latestRunOf, withNested } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { parseDuration } from '../../kube/duration.ts';
import { describeRef } from '../../kube/metadata.ts';
import { usageError } from '../argv.ts';
import type { Invocation, SessionFlags } from '../session.ts';

export type LogsFlags = SessionFlags & {
  follow?: boolean;
  culprit?: boolean;
  role?: string[];
  container?: string;
  tail?: number;
  since?: string;
  previous?: boolean;
  timestamps?: boolean;
};

export interface LogsInvocation extends Invocation {
  flags: LogsFlags;
}

const FILES_ADVICE =
  'Here -f is --follow, as in kubectl logs. A dump is read with -R --filename DIR, and a snapshot with --filename FILE.';
const LOOKS_LIKE_PATH = /^[./]|\/$|\.(json|ya?ml|gz)$|^-$/;
const NOT_WITH_CULPRIT = ['follow', 'role', 'container', 'tail', 'since', 'previous'] as const;

export function checkFlags({ words, flags }: LogsInvocation): void {
  const needsFiles = flags.recursive ? '-R' : flags.now === undefined ? undefined : '--now';
  if (needsFiles && !flags.filename) throw usageError('logs', `${needsFiles} needs --filename`, FILES_ADVICE);
  if (flags.follow && (flags.filename ?? words.some((word) => LOOKS_LIKE_PATH.test(word))))
    throw usageError('logs', 'files cannot be followed', FILES_ADVICE);
  const surplus = flags.culprit && NOT_WITH_CULPRIT.find((name) => flags[name] !== undefined && flags[name] !== false);
  if (surplus) throw usageError('logs', `--culprit picks the pod and the lines itself, so leave out --${surplus}`);
  if (flags.tail !== undefined && flags.tail < -1)
    throw usageError('logs', `--tail takes a number of lines, or -1 for all, not ${flags.tail}`);
  if (flags.since !== undefined && !((parseDuration(flags.since) ?? -1) >= 0))
    throw usageError('logs', `--since takes a duration such as 30s, 5m or 3h, not "${flags.since}"`);
}

export function checkOneJob({ selection: { targets } }: Query, { follow }: LogsFlags): void {
  if (targets.length === 0) throw usageError('logs', 'name the job whose logs to show');
  if (targets.length > 1) throw usageError('logs', 'logs takes one job at a time', ...(follow ? [FILES_ADVICE] : []));
}

/** As in kubectl, `--tail -1` and `--since 0s` set no limit. */
export function rangeOf({ tail, since, previous }: LogsFlags, now: number): LogRange {
  const age = parseDuration(since ?? '0');
  return { tail: tail === -1 ? undefined : tail, since: age ? now - age : undefined, previous };
}

export const filterOf = ({ role, container }: LogsFlags): LogFilter => ({
  roles: role?.flatMap((roles) => roles.split(',')),
  container,
});

export const doctorCommand = ({ query }: Inventory, { ref }: Job): string =>
  suggestCommand(query.reader, 'doctor', ...jobArguments(ref));

export function namedJob(inventory: Inventory): Job {
  const [named] = namedJobs(inventory);
  const job = named && latestRunOf(named);
  if (!job) throw usageError('logs', 'name the job whose logs to show');
  if (job.podsKnown) return job;
  throw new UserError(
    `could not read the pods of ${describeRef(job.ref)}`,
    inventory.source.hasCluster
      ? [
          ...inventory.skipped.map(({ what, reason }) => `Not checked: ${what}: ${reason}`),
          'Reading logs takes the list verb on pods, and the get verb on pods/log.',
        ]
      : ['Give --filename a dump that holds the pods too.'],
  );
}

/** With `mayCome`, it is no error that there are none yet. */
export function wantedLogs(inventory: Inventory, job: Job, filter: LogFilter, mayCome: boolean): ContainerLog[] {
  const all = containerLogsOf(job);
  const roles = [...new Set(withNested(job).flatMap((one) => one.roles.map(({ name }) => name.toLowerCase())))];
  const unknown = filter.roles?.find((role) => !roles.includes(role.toLowerCase()));
  if (unknown !== undefined) {
    throw new UserError(`${describeRef(job.ref)} has no role "${unknown}"`, [
      roles.length > 0 ? `Give --role one of: ${listed(roles, 20, 'or')}.` : 'Leave out --role.',
    ]);
  }
  const wanted = all.filter((log) => isWanted(log, filter));
  if (wanted.length > 0 || mayCome) return wanted;
  const inRoles = all.filter((log) => filter.roles?.some((role) => hasRole(log, role)) ?? true);
  if (inRoles.length > 0 && filter.container !== undefined) {
    throw new UserError(`no pod of ${describeRef(job.ref)} has a container "${filter.container}"`, [
      `Give -c one of: ${listed([...new Set(inRoles.map(({ container }) => container))], 20, 'or')}.`,
    ]);
  }
  throw new UserError(
    `${describeRef(job.ref)} is ${job.state} and has no pods${filter.roles ? ' in that role' : ''}, so there are no logs`,
    [`A log goes with its pod. \`${doctorCommand(inventory, job)}\` says why there are none.`],
  );
}
