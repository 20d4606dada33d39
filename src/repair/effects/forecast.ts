// What will be true once every controller has answered a change, as data. The preview words it, and it is checked afterwards.
import { at, listAt, stringAt, type JsonObject } from '../../base/json/value.ts';
import type { OwnerGraph } from '../../inventory/owner-graph.ts';
import type { Reservation } from '../../kinds/queue.ts';
import { formatAmount } from '../../kube/amounts.ts';
import { isTerminating, kindOf, nameOf, ownersOf, uidOf } from '../../kube/metadata.ts';
import { gpusHeldBy, isPodFinished } from '../../kube/pods.ts';
import { CLAIMS } from '../../kube/resources.ts';
import type {
  ClaimForecast,
  Forecast,
  PodFate,
  PodForecast,
  QuotaFate,
  QuotaForecast,
} from '../../store/stored-forecast.ts';
import type { Plan } from '../plan.ts';

export const isRunningPod = (object: JsonObject): boolean =>
  kindOf(object) === 'Pod' && !isPodFinished(object) && !isTerminating(object);

export function podForecast(pods: readonly JsonObject[] | undefined, fate: PodFate, lost?: number): PodForecast {
  const running = pods?.filter(isRunningPod);
  return {
    fate,
    uids: running?.map((pod) => uidOf(pod) ?? ''),
    lost: fate === 'kept' || fate === 'unknown' ? 0 : (lost ?? running?.length ?? 0),
    gpus: gpusHeldBy(running ?? []),
  };
}

export const describeAmounts = ({ amounts }: Reservation): string[] =>
  [...amounts].map(([name, amount]) => `${formatAmount(amount)} ${name}`);

/** Those that are idle have nothing to keep or lose. */
export function quotaForecast(
  reservations: readonly Reservation[],
  fateOf: (reservation: Reservation) => QuotaFate,
): QuotaForecast[] {
  return reservations
    .filter(({ state }) => state !== 'idle')
    .map((reservation) => {
      const { raw, queue, state } = reservation;
      return {
        fate: fateOf(reservation),
        kind: kindOf(raw),
        name: nameOf(raw),
        uid: uidOf(raw) ?? '',
        queue,
        isHeld: state === 'held',
        amounts: describeAmounts(reservation),
      };
    });
}

export const quotaUntouched = ({ state }: Reservation): QuotaFate => (state === 'held' ? 'kept' : 'waiting');
export const quotaGivenUp = ({ state }: Reservation): QuotaFate => (state === 'held' ? 'released' : 'withdrawn');

/** The objects, and all that the garbage collector takes with them: whatever has no other owner. */
export function deletedWith(graph: OwnerGraph, objects: readonly JsonObject[]): JsonObject[] {
  const doomed = new Map(objects.map((object) => [uidOf(object), object]));
  for (const owner of doomed.values()) {
    for (const child of graph.childrenOf(owner))
      if (ownersOf(child).every(({ uid }) => doomed.has(uid))) doomed.set(uidOf(child), child);
  }
  return [...doomed.values()];
}

export const withDescendants = (graph: OwnerGraph, roots: readonly JsonObject[]): JsonObject[] => [
  ...new Set(roots.flatMap((root) => [root, ...graph.descendantsOf(root).map(({ object }) => object)])),
];

/** A generic ephemeral volume's claim is named after its pod, so it is known even to a user who may not list claims. */
function claimNamesOf(object: JsonObject, areClaimsListed: boolean): string[] {
  if (kindOf(object) === CLAIMS.kind) return [nameOf(object)];
  if (areClaimsListed || kindOf(object) !== 'Pod') return [];
  return listAt(object, 'spec', 'volumes')
    .filter((volume) => at(volume, 'ephemeral'))
    .map((volume) => `${nameOf(object)}-${stringAt(volume, 'name') ?? ''}`);
}

/** `owned` is all that the job has below it, and `doomed` all of that which goes. */
export function claimForecast(
  owned: readonly JsonObject[],
  doomed: readonly JsonObject[],
  areClaimsListed: boolean,
): ClaimForecast {
  const namesIn = (objects: readonly JsonObject[]): string[] =>
    objects.filter((object) => !isTerminating(object)).flatMap((object) => claimNamesOf(object, areClaimsListed));
  const lost = new Set(namesIn(doomed));
  return {
    kept: namesIn(owned)
      .filter((name) => !lost.has(name))
      .sort(),
    lost: [...lost].sort(),
  };
}

export type WordedForecast = Pick<Plan, 'effects' | 'warnings' | 'disruption'> & { forecast: Forecast };
