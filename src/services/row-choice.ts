// Which rows of `list` are shown, and in what order.
import { poolBehind, poolNameRequests, queueNamedByJob, viewsOf } from '../analysis/usage/queue-names.ts';
import { groupBy } from '../base/collections.ts';
import { count } from '../base/text/phrases.ts';
import type { Skipped } from '../inventory/evidence.ts';
import type { Context } from '../inventory/inventory.ts';
import { ancestorsOf, type Job } from '../inventory/job.ts';
import type { ListRequest } from '../inventory/lookup.ts';
import type { JobState } from '../kinds/kind.ts';
import type { Row } from './rows.ts';

export const ROW_STATES = [
  ...([
    'Pending',
    'Created',
    'Scheduled',
    'Running',
    'Restarting',
    'Suspended',
    'Succeeded',
    'Failed',
  ] satisfies JobState[]),
  ...['Terminating', 'Quarantined', 'Manifest'],
];

/** A row must match one value of each list that has any. */
export interface RowFilter {
  nodes: readonly string[];
  /** As a job names it, or the cluster-wide queue behind that. */
  queues: readonly string[];
  states: readonly string[];
}

const collator = new Intl.Collator('en', { numeric: true });
const byText =
  (read: (row: Row) => string | null | undefined) =>
  (first: Row, second: Row): number =>
    Number(!read(first)) - Number(!read(second)) || collator.compare(read(first) ?? '', read(second) ?? '');
const HEALTH_ORDER: readonly Row['health'][] = ['error', 'warning', 'unknown', 'healthy'];

/** The largest, the oldest and the worst come first. */
const ORDERS = {
  name: byText(({ ref }) => ref.name),
  namespace: byText(({ ref }) => ref.namespace),
  kind: byText(({ ref }) => ref.kind),
  state: byText(({ state }) => state),
  queue: byText(({ queue }) => queue),
  gpus: (first, second) => second.gpus - first.gpus,
  held: (first, second) => (second.gpusHeld ?? -1) - (first.gpusHeld ?? -1),
  age: (first, second) => (first.created ?? Number.MAX_VALUE) - (second.created ?? Number.MAX_VALUE),
  health: (first, second) => HEALTH_ORDER.indexOf(first.health) - HEALTH_ORDER.indexOf(second.health),
} satisfies Record<string, (first: Row, second: Row) => number>;

export type SortKey = keyof typeof ORDERS;
export const SORT_KEYS = Object.keys(ORDERS) as SortKey[];

export const filterRequests = ({ queues }: RowFilter, context: Context): ListRequest[] =>
  queues.length > 0 ? poolNameRequests(context) : [];

/** `filterRequests` must have been collected. */
export function rowMatcher({ nodes, queues, states }: RowFilter, context: Context): (row: Row) => boolean {
  const views = viewsOf(context);
  const queuesOf = ({ job, ref }: Row): (string | undefined)[] => {
    const named = job && queueNamedByJob(job);
    return named ? [named.name, `${ref.namespace ?? ''}/${named.name}`, poolBehind(named, ref.namespace, views)] : [];
  };
  return (row) =>
    (states.length === 0 || states.includes(row.state)) &&
    (nodes.length === 0 || nodes.some((node) => row.nodes?.includes(node))) &&
    (queues.length === 0 || queuesOf(row).some((queue) => queue !== undefined && queues.includes(queue)));
}

/** What may have kept a job from matching. */
export function filterGaps(filter: RowFilter, rows: readonly Row[], context: Context): Skipped[] {
  const unplaced = filter.nodes.length > 0 ? rows.filter((row) => row.nodes === null && row.job?.stored) : [];
  const answers = filterRequests(filter, context).map((one) => context.evidence.answer(one));
  return [
    ...(unplaced.length > 0
      ? [{ what: `the nodes of ${count(unplaced.length, 'job')}`, reason: 'no pods could be read' }]
      : []),
    ...answers.flatMap((answer) =>
      answer.state === 'unreadable' ? { what: 'the cluster-wide queue of each job', reason: answer.reason } : [],
    ),
  ];
}

/** A job stays under the one that created it, if that is among the rows too. */
export function arrangeRows(rows: readonly Row[], sortBy: SortKey | undefined): Row[] {
  const shown = new Set<Job | undefined>(rows.map(({ job }) => job));
  const sorted = sortBy ? rows.toSorted(ORDERS[sortBy]) : rows;
  const byParent = groupBy(sorted, ({ job }) => job?.parent && ancestorsOf(job).find((above) => shown.has(above)));
  const below = (parent: Job | undefined, depth: number): Row[] =>
    (byParent.get(parent) ?? []).flatMap((row) => [{ ...row, depth }, ...(row.job ? below(row.job, depth + 1) : [])]);
  return below(undefined, 0);
}
