// The short way to a named job that is doing well: the job by its name, and its pods by their label.
import { groupBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { cached } from '../base/memoize.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ifRequestFails } from '../cluster/errors.ts';
import { listAll } from '../cluster/list.ts';
import { decodeJob } from '../inventory/decoding.ts';
import { buildInventory, outermost, type Inventory, type Query } from '../inventory/inventory.ts';
import { allPodsOf, type Job } from '../inventory/job.ts';
import type { Target } from '../inventory/selection.ts';
import { isTerminating, nameOf, ownersOf } from '../kube/metadata.ts';
import { isPodReady, phaseOf } from '../kube/pods.ts';
import { PODS } from '../kube/resources.ts';
import { profilesServed, Scan, type ScanOptions } from './cluster.ts';

const MAX_NAMES = 5;
const MAX_PODS_BY_NAME = 16;
const LABEL_VALUE = /^[a-z\d]([a-z\d.-]{0,61}[a-z\d])?$/;

/**
 * Undefined if the whole namespace has to be read after all: whenever another job or pod could be the cause of a
 * finding, suffer from one, or say which operator is in use.
 */
export async function readNamedJobs(
  cluster: Cluster,
  query: Query,
  options: ScanOptions,
  haveAllTheirPods: (inventory: Inventory) => boolean,
): Promise<Inventory | undefined> {
  if (!namesAFew(query)) return undefined;
  const scan = new Scan(cluster, query, options);
  const look = (): Inventory | undefined => inventoryOf(scan, query);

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

  await Promise.all([
    pods.read(named.selected, likeliestLabel),
    ...named.selected.flatMap(({ kind }) => [
      scan.readWorkloads(kind),
      ...query.registry
        .withNested([kind])
        .slice(1)
        .map((nested) => scan.readKind(nested)),
    ]),
  ]);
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
  readonly #names = new Map<string, Promise<string[]>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly scan: Scan,
    private readonly namespace: string | undefined,
  ) {}

  /** Asks for the names before it is known which kind the jobs are of, and which operator runs them. */
  async guess(targets: readonly Target[]): Promise<void> {
    const labelled = targets.flatMap(({ kinds, name }) =>
      kinds.map(async (kind) =>
        profilesServed(kind, await this.scan.likelyVersionsOf(kind)).map(({ detection }) => ({
          label: detection.labels.job,
          name,
        })),
      ),
    );
    await Promise.all(selectorsFor((await Promise.all(labelled)).flat()).map((selector) => this.#namesOf(selector)));
  }

  async read(jobs: readonly Job[], labelsOf: (job: Job) => string[]): Promise<void> {
    const labelled = jobs.flatMap((job) => labelsOf(job).map((label) => ({ label, name: job.ref.name })));
    const reads = selectorsFor(labelled).map(async (labelSelector) => {
      const names = await this.#namesOf(labelSelector);
      if (names.length > MAX_PODS_BY_NAME) await this.scan.readPods({ labelSelector });
      else await Promise.all(names.map((name) => this.scan.readPods({ fieldSelector: `metadata.name=${name}` })));
    });
    await Promise.all(reads);
  }

  #namesOf(labelSelector: string): Promise<string[]> {
    const options = { namespace: this.namespace, labelSelector, metadataOnly: true, mayLag: true };
    return cached(this.#names, labelSelector, () =>
      listAll(this.cluster.client, PODS, options).then(({ items }) => items.map(nameOf), ifRequestFails([])),
    );
  }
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
function inventoryOf(scan: Scan, query: Query): Inventory | undefined {
  try {
    return buildInventory(scan.source(), query);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

const likeliestLabel = ({ operator }: Job): string[] => [operator.profile.detection.labels.job];
const everyLabel = ({ kind }: Job): string[] => [
  ...new Set(kind.profiles.map(({ detection: { labels } }) => labels.job)),
];

function selectorsFor(labelled: readonly { label: string; name: string }[]): string[] {
  const usable = labelled.filter(({ label, name }) => label !== '' && LABEL_VALUE.test(name));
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
