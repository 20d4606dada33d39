import { listed } from '../base/text/phrases.ts';
import type { Reader } from '../base/text/shell.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import type { LabelSelector } from '../kube/label-selector.ts';
import { describeRef, refOf } from '../kube/metadata.ts';
import { assembleJobs } from './assemble.ts';
import { Evidence, type Skipped } from './evidence.ts';
import { ancestorsOf, isCopy, withNested, type Job, type Written } from './job.ts';
import { OwnerGraph } from './owner-graph.ts';
import { selectJobs, type Selection } from './selection.ts';
import { arePodsKnown, type Source } from './source.ts';

/** Findings that the user does not want to see. It applies where all of its parts match. */
export interface Exemption {
  /** Rule ids or categories. */
  rules?: readonly string[];
  namespaces?: readonly string[];
  labels: LabelSelector;
}

/** What the user asked for. */
export interface Query {
  registry: KindRegistry;
  selection: Selection;
  /** Undefined for all namespaces. */
  namespace: string | undefined;
  /** What `--manifest` gave. */
  manifests: readonly Written[];
  reader: Reader & { exemptions?: readonly Exemption[] };
}

export interface Inventory {
  source: Source;
  query: Query;
  graph: OwnerGraph;
  /** Every job that was read. Those outside the selection may still be the cause of its trouble. */
  jobs: readonly Job[];
  /** Each is followed by the jobs that it created. */
  selected: readonly Job[];
  /** The selected jobs that run, less those whose pods another selected job answers for. */
  running: readonly Job[];
  skipped: readonly Skipped[];
}

export interface Context {
  inventory: Inventory;
  evidence: Evidence;
}

export const contextOf = (inventory: Inventory): Context => ({
  inventory,
  evidence: new Evidence(inventory.source.ask),
});

/** Whether the user asked about a whole namespace or cluster, and so about what belongs to no job too. */
export function isUnfiltered({ source, query: { selection } }: Inventory): boolean {
  if (source.submitted) return false;
  return !selection.jobsOnly && selection.targets.length === 0 && !selection.kindsNamed && !selection.hasLabels;
}

/** Jobs that are just as they were in `previous` are taken over from it, with all that is cached about them. */
export function buildInventory(source: Source, query: Query, previous?: Inventory): Inventory {
  const earlier = new Map(previous?.jobs.map((job) => [job.raw, job]));
  const graph = new OwnerGraph(source.objects);
  const jobs = assembleJobs(graph, { ...query, origins: source.origins, podsKnown: arePodsKnown(source) })
    .map((job) => unchanged(earlier.get(job.raw), job) ?? job)
    .sort(byName);
  const eligible = jobs.filter(({ raw }) => source.submitted?.has(raw) ?? true);
  const named = new Set(selectJobs(eligible, query.selection, previous ? undefined : source, query.namespace));
  for (const job of jobs) job.nested.sort(byName);
  // A maker is judged by its runs too.
  for (const { runs } of named) for (const run of runs) if (isInScope(run, query)) named.add(run);
  const selected = [...named]
    .filter((job) => !ancestorsOf(job).some((ancestor) => named.has(ancestor)))
    .flatMap(withNested);
  const skipped = [...source.skipped, ...unknownVersions(selected), ...unusedManifests(jobs, query.manifests)];
  return { source, query, graph, jobs, selected, running: runningAmong(selected), skipped };
}

const isInScope = ({ ref }: Job, { namespace }: Query): boolean => (namespace ?? ref.namespace) === ref.namespace;

function runningAmong(selected: readonly Job[]): Job[] {
  const all = new Set<Job | undefined>(selected);
  return selected.filter((job) => !job.kind.isTemplate && !(isCopy(job) && all.has(job.parent)));
}

/** The selected jobs whose templates become pods: those that run, and the makers. */
export const withMakers = ({ running, selected }: Inventory): Job[] => [
  ...running,
  ...selected.filter(({ kind }) => kind.makes),
];

/** As if the user had named this job. */
export function narrowedTo(inventory: Inventory, job: Job): Inventory {
  const [{ query }, selected] = [inventory, [job, ...job.runs].flatMap(withNested)];
  const selection = { ...query.selection, targets: [{ kinds: [job.kind], name: job.ref.name }] };
  return { ...inventory, query: { ...query, selection }, selected, running: runningAmong(selected) };
}

/** The selected jobs that are not shown under another. */
export function outermost({ selected }: Inventory): Job[] {
  const all = new Set<Job | undefined>(selected);
  return selected.filter(({ parent }) => !all.has(parent));
}

/** The jobs that the user named, without the runs that came with a maker. */
export function namedJobs(inventory: Inventory): Job[] {
  const jobs = new Set(outermost(inventory));
  return [...jobs].filter(({ makers }) => !makers.some((maker) => jobs.has(maker)));
}

const isLinked = ({ parent, nested, makers, runs }: Job): boolean =>
  !!parent || nested.length + makers.length + runs.length > 0;

function unchanged(before: Job | undefined, now: Job): Job | undefined {
  // Jobs that are linked to others would keep the old links.
  if (!before || [before, now].some(isLinked)) return undefined;
  const partsOf = ({ children, pods, operator }: Job): unknown[] => [
    ...children,
    ...pods.flatMap(({ raw, via }) => [raw, ...via]),
    ...operator.candidates,
  ];
  const [old, current] = [partsOf(before), partsOf(now)];
  return old.length === current.length && old.every((part, index) => part === current[index]) ? before : undefined;
}

function byName({ ref: first }: Job, { ref: second }: Job): number {
  const order = (left: string, right: string): number => Number(left > right) - Number(left < right);
  return (
    order(first.namespace ?? '', second.namespace ?? '') ||
    order(first.kind, second.kind) ||
    order(first.name, second.name)
  );
}

function unknownVersions(jobs: readonly Job[]): Skipped[] {
  const versions = jobs.filter((job) => !job.operator.knowsVersion).map(({ ref }) => `${ref.kind} ${ref.apiVersion}`);
  return [...new Set(versions)].map((version) => ({
    what: `the fields of ${version} outside its pod templates`,
    reason: 'this release of kubectl mljob does not know that version',
  }));
}

function unusedManifests(jobs: readonly Job[], manifests: readonly Written[]): Skipped[] {
  const used = new Set(jobs.map(({ written }) => written));
  const unused = manifests.filter((manifest) => !used.has(manifest)).map(({ raw }) => describeRef(refOf(raw)));
  return unused.length === 0 ? [] : [{ what: `${listed(unused)} in --manifest`, reason: 'no such job was read' }];
}
