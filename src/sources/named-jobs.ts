// The short way to a named job that is doing well: the job by its name, and its pods by their label.
import { groupBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { JsonObject } from '../base/json/value.ts';
import { cached } from '../base/memoize.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ifRequestFails } from '../cluster/errors.ts';
import { listAll } from '../cluster/list.ts';
import { decodeJob } from '../inventory/decoding.ts';
import { type EvidenceSource, keyOf } from '../inventory/evidence.ts';
import {
  buildInventory,
  type Context,
  contextOf,
  outermost,
  type Inventory,
  type Query,
} from '../inventory/inventory.ts';
import { allPodsOf, type Job } from '../inventory/job.ts';
import type { Target } from '../inventory/selection.ts';
import type { Source } from '../inventory/source.ts';
import { isTerminating, nameOf, ownersOf } from '../kube/metadata.ts';
import { isPodReady, phaseOf } from '../kube/pods.ts';
import { PODS } from '../kube/resources.ts';
import { clusterEvidence } from './cluster-evidence.ts';
import { profilesServed, Scan, type ScanOptions } from './cluster.ts';
import { withoutSoleWriters } from './lean.ts';

const MAX_NAMES = 5;
const MAX_PODS_BY_NAME = 16;
const LABEL_VALUE = /^[a-z\d]([a-z\d.-]{0,61}[a-z\d])?$/;

/** Asks for the evidence that the command will want, if the jobs are as the server's cache has them. */
export type LookAhead = (context: Context) => Promise<unknown>;

/**
 * Undefined if the whole namespace has to be read after all: whenever another job or pod could be the cause of a
 * finding, suffer from one, or say which operator is in use.
 */
export async function readNamedJobs(
  cluster: Cluster,
  query: Query,
  options: ScanOptions,
  haveAllTheirPods: (inventory: Inventory) => boolean,
  lookAhead?: LookAhead,
): Promise<Inventory | undefined> {
  if (!namesAFew(query)) return undefined;
  const scan = new Scan(cluster, query, options);
  const ask = remembering(clusterEvidence(cluster, options.probe ?? false));
  const look = (more: readonly JsonObject[] = []): Inventory | undefined => {
    const source = scan.source();
    return inventoryOf({ ...source, ask, objects: [...source.objects, ...more] }, query);
  };
  const suffices = (inventory: Inventory): boolean =>
    haveAllTheirPods(inventory) && inventory.selected.every(isDoingWell);

  const pods = new LabelledPods(cluster, scan, query.namespace);
  pods.guess(query.selection.targets).catch(() => undefined);
  await Promise.all(
    query.selection.targets.flatMap(({ kinds, name }) =>
      kinds.map((kind) => scan.readJobs(kind, { fieldSelector: `metadata.name=${name}` })),
    ),
  );
  await scan.requireSomeKind();
  const named = look();
  if (!named || !outermost(named).every(maySuffice)) return undefined;

  // The evidence is then on its way while the pods are read fresh. Nothing is concluded from the cache.
  const askAhead = async (): Promise<unknown> => {
    const likely = look(await pods.fromCache(named.selected, likeliestLabel));
    return likely && suffices(likely) && lookAhead?.(contextOf(likely));
  };
  const fresh = Promise.all([
    pods.read(named.selected, likeliestLabel),
    ...named.selected.flatMap(({ kind }) => [
      scan.readWorkloads(kind),
      ...query.registry
        .withNested([kind])
        .slice(1)
        .map((nested) => scan.readKind(nested)),
    ]),
  ]);
  if (lookAhead) askAhead().catch(() => undefined);
  await fresh;
  const jobs = look()?.selected ?? [];
  // Releases of one operator label their pods differently, so the likeliest one is tried first.
  for (const labelsOf of [likeliestLabel, everyLabel]) {
    await pods.read(jobs, labelsOf);
    const inventory = look();
    if (inventory && haveAllTheirPods(inventory)) {
      return inventory.selected.every(isDoingWell) ? inventory : undefined;
    }
  }
  return undefined;
}

/**
 * To match a label on current data, many servers decode every pod of the namespace. So their cache gives the names,
 * and the pods themselves are read fresh.
 */
class LabelledPods {
  readonly #cached = new Map<string, Promise<JsonObject[]>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly scan: Scan,
    private readonly namespace: string | undefined,
  ) {}

  /** Asks for the names before it is known which kind the jobs are of, and which operator runs them. */
  async guess(targets: readonly Target[]): Promise<void> {
    const candidates = targets.flatMap(({ kinds, name }) =>
      kinds.map(async (kind) =>
        profilesServed(kind, await this.scan.likelyVersionsOf(kind)).map(({ detection }) => ({
          label: detection.labels.job,
          name,
        })),
      ),
    );
    await Promise.all(selectorsFor((await Promise.all(candidates)).flat()).map((selector) => this.#matching(selector)));
  }

  async read(jobs: readonly Job[], labelsOf: (job: Job) => string[]): Promise<void> {
    const reads = selectorsFor(labelled(jobs, labelsOf)).map(async (labelSelector) => {
      const names = (await this.#matching(labelSelector)).map(nameOf);
      if (names.length > MAX_PODS_BY_NAME) await this.scan.readPods({ labelSelector });
      else await Promise.all(names.map((name) => this.scan.readPods({ fieldSelector: `metadata.name=${name}` })));
    });
    await Promise.all(reads);
  }

  async fromCache(jobs: readonly Job[], labelsOf: (job: Job) => string[]): Promise<JsonObject[]> {
    return (await Promise.all(selectorsFor(labelled(jobs, labelsOf)).map((one) => this.#matching(one)))).flat();
  }

  #matching(labelSelector: string): Promise<JsonObject[]> {
    const options = { namespace: this.namespace, labelSelector, mayLag: true, trim: withoutSoleWriters };
    return cached(this.#cached, labelSelector, () =>
      listAll(this.cluster.client, PODS, options).then(({ items }) => items, ifRequestFails([])),
    );
  }
}

function remembering(source: EvidenceSource): EvidenceSource {
  const answers = new Map<string, ReturnType<EvidenceSource>>();
  return (request) => cached(answers, keyOf(request), () => source(request));
}

function namesAFew({ namespace, selection: { targets }, manifests }: Query): boolean {
  const names = targets.map(({ name }) => name);
  return (
    namespace !== undefined &&
    names.length > 0 &&
    names.length <= MAX_NAMES &&
    names.every((name) => LABEL_VALUE.test(name)) &&
    manifests.every(({ raw }) => names.includes(nameOf(raw)))
  );
}

/** A name that fits no job is left to the whole scan, which can say what was meant. */
function inventoryOf(source: Source, query: Query): Inventory | undefined {
  try {
    return buildInventory(source, query);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

const likeliestLabel = ({ operator }: Job): string[] => [operator.profile.detection.labels.job];
const everyLabel = ({ kind }: Job): string[] => [
  ...new Set(kind.profiles.map(({ detection: { labels } }) => labels.job)),
];

interface Labelled {
  label: string;
  name: string;
}

const labelled = (jobs: readonly Job[], labelsOf: (job: Job) => string[]): Labelled[] =>
  jobs.flatMap((job) => labelsOf(job).map((label) => ({ label, name: job.ref.name })));

function selectorsFor(pairs: readonly Labelled[]): string[] {
  const usable = pairs.filter(({ label, name }) => label !== '' && LABEL_VALUE.test(name));
  return [...groupBy(usable, ({ label }) => label)].map(
    ([label, same]) => `${label} in (${[...new Set(same.map(({ name }) => name))].sort().join()})`,
  );
}

/** What shows without its pods. An owner would have to be read too, as it holds what was submitted. */
function maySuffice(job: Job): boolean {
  const isInTrouble = job.state === 'Failed' || job.state === 'Suspended';
  return !isInTrouble && ownersOf(job.raw).length === 0 && !job.kind.isGeneric && decodeJob(job).faults.length === 0;
}

function isDoingWell(job: Job): boolean {
  const { basis, candidates } = job.operator;
  return (
    (job.state === 'Running' || job.state === 'Succeeded') &&
    !isTerminating(job.raw) &&
    decodeJob(job).faults.length === 0 &&
    (basis !== undefined || candidates.length === 1) &&
    allPodsOf(job).every((pod) => isPodReady(pod) || phaseOf(pod) === 'Succeeded')
  );
}
