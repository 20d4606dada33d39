// The scheduler's clauses, checked against the nodes.
import { sum } from '../../base/collections.ts';
import { stringifyJson } from '../../base/json/lossless.ts';
import type { Json, JsonObject } from '../../base/json/value.ts';
import { cached, memoize } from '../../base/memoize.ts';
import type { Job } from '../../inventory/job.ts';
import { isGpuResource } from '../../kube/pods.ts';
import { capacityGapOn, livePodsOf } from './capacity.ts';
import { deadlockedJobs, idleGpusOf, missingOf, placedPodsOf } from './deadlock.ts';
import { type Demand, demandOf, devicesOf, podTermsOf, selectsPod, withoutResources } from './demand.ts';
import { deviceFaultBehind, deviceFaultsFor } from './devices.ts';
import { awaitsDevices } from './dra.ts';
import { fitOfDemand, meetsNodeTerms } from './node-fit.ts';
import type { Nodes } from './node-sets.ts';
import { advertisedBy, MAX_NODE_START_MS, nodesHolding, outageOf } from './nodes.ts';
import type { Occupants } from './occupants.ts';
import type { Clause, ClauseReason } from './scheduler-message.ts';
import type { Busy, SchedulingVerdict } from './verdict.ts';
import { type PinnedVolume, pvcNamesOf } from './volumes.ts';
import { clausesFor, hasNoNode, nominatedNodeOf, type PodWait } from './waits.ts';

/** What the comparison with the nodes has accounted for already. */
const MODELLED: readonly ClauseReason[] = [
  'node-down',
  'taint',
  'node-selector',
  'spread-label',
  'insufficient',
  'too-many-pods',
];
const FULL: readonly ClauseReason[] = ['insufficient', 'too-many-pods', 'cluster-full', 'cards-busy', 'devices-busy'];
/** These end with the pod that causes them. */
const HELD_BY_A_POD: readonly ClauseReason[] = [
  'host-port',
  'anti-affinity',
  'others-anti-affinity',
  'volume-limit',
  'gang-waiting',
  ...FULL,
];

/** A device that an extender or DRA serves is not in allocatable, and the scheduler does not call it insufficient. */
export function demandToCheck(wait: PodWait, nodes: readonly JsonObject[]): Demand {
  const demand = demandOf(wait.pod);
  const insufficient = clausesFor(wait, 'insufficient').map(({ subject }) => subject);
  const passedResourceFilter = clausesFor(wait, 'devices-busy', 'cards-busy', 'card-mismatch').length > 0;
  const isServedElsewhere = (name: string): boolean =>
    !insufficient.includes(name) &&
    (awaitsDevices(wait) || (!advertisedBy(nodes).has(name) && (passedResourceFilter || !isGpuResource(name))));
  return withoutResources(demand, devicesOf(demand).filter(isServedElsewhere));
}

export class NodeJudge {
  readonly #withDaemons: readonly JsonObject[];
  readonly #up: readonly JsonObject[];
  readonly #withStayers: readonly JsonObject[];
  readonly #deadlocked: ReadonlySet<Job>;
  readonly #reaching = new Map<string, JsonObject[]>();
  readonly #outagesAmong = memoize((usable: Nodes) => {
    const all = usable.flatMap((node) => outageOf(node, this.now) ?? []);
    return { all, transient: all.filter(({ meaning }) => meaning === 'starting' || meaning === 'leaving') };
  });

  constructor(
    readonly nodes: readonly JsonObject[],
    readonly occupants: Occupants,
    waits: readonly PodWait[],
    readonly now: number,
  ) {
    this.#withDaemons = nodesHolding(nodes, occupants.daemons);
    this.#up = this.#withDaemons.filter((node) => !outageOf(node, now));
    const overdue = waits.filter(({ isPastGrace, isRejected }) => isPastGrace && isRejected);
    this.#deadlocked = deadlockedJobs(overdue, this.#withDaemons, (wait) => demandToCheck(wait, nodes));
    this.#withStayers = nodesHolding(this.#up, [...occupants.services, ...[...this.#deadlocked].flatMap(placedPodsOf)]);
  }

  verdictOf(wait: PodWait, volumes: readonly PinnedVolume[]): SchedulingVerdict {
    const demand = demandToCheck(wait, this.nodes);
    const bare = capacityGapOn(this.nodes, wait, demand);
    const gap = bare ?? capacityGapOn(this.#withDaemons, wait, demand);
    if (gap) {
      const fault = deviceFaultBehind(wait, demand, this);
      return fault
        ? { state: 'device-fault', fault }
        : { state: 'never-fits', gap, mayScaleUp: false, countsDaemons: !bare };
    }
    const node = nominatedNodeOf(wait);
    if (node) return { state: 'preempting', node };

    const volume = volumes.find((one) => capacityGapOn(this.#nodesReaching(one), wait, demand));
    if (volume) return { state: 'volume-unreachable', volume };
    if (capacityGapOn(this.#up, wait, demand)) return this.#outageVerdict(wait, demand);
    if (this.#deadlocked.has(wait.job))
      return { state: 'deadlock', jobs: this.#deadlocked, idleGpus: idleGpusOf(wait) };
    const explained = [
      ...MODELLED,
      ...(volumes.length > 0 ? ['volume-location'] : []),
      // An extender is also asked about the nodes that have no cards at all.
      ...(clausesFor(wait, 'cards-busy').length > 0 ? ['card-mismatch'] : []),
    ];
    const open = wait.clauses.filter(({ reason }) => !explained.includes(reason));
    return this.#clauseVerdict(wait, demand, open);
  }

  #nodesReaching({ nodeTerms }: PinnedVolume): JsonObject[] {
    return cached(this.#reaching, stringifyJson(nodeTerms), () =>
      this.nodes.filter((node) => meetsNodeTerms(nodeTerms, node)),
    );
  }

  #outageVerdict(wait: PodWait, demand: Demand): SchedulingVerdict {
    const { all, transient } = this.#outagesAmong(fitOfDemand(demand, this.#withDaemons).usable);
    const areEnough = transient.length === all.length || wait.waiting.length === 1;
    const isTransient = transient.length > 0 && areEnough && wait.ageMs < MAX_NODE_START_MS;
    return { state: 'nodes-down', outages: isTransient ? transient : all, isTransient };
  }

  /** The filters that are not modelled run after those that are, so each node that they reject is an otherwise fit one. */
  #clauseVerdict(wait: PodWait, demand: Demand, open: readonly Clause[]): SchedulingVerdict {
    const { usable } = fitOfDemand(demand, this.#up);
    const rejecting = (clauses: readonly Clause[]): number => sum(clauses.map(({ nodes = usable.length }) => nodes));
    const lasting = open.filter((clause) => isLasting(clause, wait));
    if (lasting[0] && rejecting(lasting) >= usable.length)
      return { state: 'blocked', clause: lasting[0], prospect: 'never' };

    const others = open.filter(({ reason }) => !FULL.includes(reason) && reason !== 'gang-waiting');
    const isFull = clausesFor(wait, ...FULL).length > 0 && rejecting(others) < usable.length;
    const [clause] = others.length > 0 ? others : wait.clauses.filter(({ reason }) => reason === 'gang-waiting');
    if (!isFull && wait.clauses.length > 0) {
      // With no such clause, the scheduler saw other nodes than these, and has yet to try again.
      const reason = clause ?? { reason: 'unknown', prospect: 'depends' };
      return { state: 'blocked', clause: reason, prospect: reason.prospect === 'passes' ? 'passes' : 'depends' };
    }
    return this.#busyVerdict(wait, demand, others);
  }

  #busyVerdict(wait: PodWait, demand: Demand, others: readonly Clause[]): Busy {
    const { usable, holds } = fitOfDemand(demand, this.#up);
    const short = clausesFor(wait, 'insufficient').flatMap(({ subject = '' }) =>
      demand.requests.has(subject) ? subject : [],
    );
    const devices = devicesOf(demand);
    const resource = devices.find((name) => short.includes(name)) ?? short[0] ?? devices[0];
    const doubts: (Busy['doubt'] | false)[] = [
      others.find(({ reason }) => !HELD_BY_A_POD.includes(reason)),
      !holds(wait.alike.length - wait.waiting.length + 1) && 'held-by-itself',
      capacityGapOn(this.#withStayers, wait, demand) && 'held-for-good',
      clausesFor(wait, 'cards-busy', 'devices-busy')[0],
    ];
    return {
      state: 'nodes-busy',
      resource,
      holders: resource === undefined ? [] : this.occupants.holdersOf(resource, usable),
      pinnedTo: clausesFor(wait, 'node-selector').length > 0 ? usable : [],
      doubt: doubts.find(Boolean) || undefined,
      outages: this.#outagesAmong(fitOfDemand(demand, this.#withDaemons).usable).all,
      faults: deviceFaultsFor(demand, this),
      idleGpus: idleGpusOf(wait),
    };
  }
}

/** The job's other pods may bring what a pod's affinity waits for, or hold a volume that it needs until they end. */
function isLasting({ reason, prospect }: Clause, wait: PodWait): boolean {
  const { job, pod } = wait;
  if (reason === 'volume-in-use') {
    const own = pvcNamesOf(pod);
    return (
      missingOf(wait) > 0 && placedPodsOf(job).some((other) => pvcNamesOf(other).some((name) => own.includes(name)))
    );
  }
  const awaitsCompanion = (term: Json): boolean =>
    livePodsOf(job).some((other) => hasNoNode(other) && selectsPod(term, other.raw));
  return prospect === 'never' && !(reason === 'pod-affinity' && podTermsOf(pod, 'podAffinity').some(awaitsCompanion));
}
