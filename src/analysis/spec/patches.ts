// The edits that answer a fault found in a running cluster. Each list is empty if the job has no place for them.
import { sum } from '../../base/collections.ts';
import { leafPathsOf, type Edit } from '../../base/json/changes.ts';
import { itemsAt, startsWith, type Path } from '../../base/json/path.ts';
import { at, listAt, stringAt, type Json, type JsonObject } from '../../base/json/value.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import { podsIn } from '../../inventory/roles.ts';
import type { Role } from '../../kinds/kind.ts';
import { formatAmount } from '../../kube/amounts.ts';
import { containersOf } from '../../kube/containers.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { isControlPlaneTaint, tolerationFor } from '../../kube/taints.ts';

export type Edits = Edit<Json>[];

/** Whether a patch would be rejected, or would not reach the pods that have the fault. */
export function needsCopyFor(job: Job, edits: Edits): boolean {
  if (!job.stored) return false;
  if (isFinished(job)) return true;
  const { templates, hasImmutableTemplates } = job.operator.profile.editing;
  const roles = job.roles.filter(({ template }) => edits.some(({ path }) => startsWith(path, template)));
  if (roles.length === 0 || templates === 'restart' || templates === 'rollout') return false;
  const hasPods = roles.some((role) => podsIn(job, role).length > 0);
  return !!hasImmutableTemplates || hasPods || (templates === 'ignored' && job.children.length > 0);
}

const plain = (roles: readonly Role[]): Role[] => roles.filter(({ composed }) => !composed);

const appended = (job: JsonObject, path: Path, item: Json): Edit<Json> => ({
  path,
  value: [...listAt(job, ...path), item],
});

function containerIn({ raw }: Job, role: Role, name: string): Path | undefined {
  const found = containersOf(at(raw, ...role.template) ?? null).find(({ item }) => item.name === name);
  return found && [...role.template, ...found.path];
}

export const isSharedMemoryMount = (mount: Json): boolean =>
  /^\/dev(\/shm)?\/?$/.test(stringAt(mount, 'mountPath') ?? '');

/** For every role that has a container of this name, as the others would be the next to die. */
export function mountSharedMemory(job: Job, container: string): Edits {
  return plain(job.roles).flatMap((role) => {
    const path = containerIn(job, role, container);
    if (!path || listAt(job.raw, ...path, 'volumeMounts').some(isSharedMemoryMount)) return [];
    const volumes = itemsAt(job.raw, ...role.template, 'spec', 'volumes').map(({ item }) => item);
    const mounted = containersOf(at(job.raw, ...role.template) ?? null).flatMap(({ item }) =>
      listAt(item, 'volumeMounts'),
    );
    // The volume is often there, and only its mount was forgotten.
    const spare = volumes.find(
      (volume) =>
        at(volume, 'emptyDir', 'medium') === 'Memory' && !mounted.some((mount) => at(mount, 'name') === volume.name),
    );
    let name = stringAt(spare, 'name') ?? 'shm';
    while (!spare && volumes.some((volume) => volume.name === name)) name += '-memory';
    return [
      appended(job.raw, [...path, 'volumeMounts'], { name, mountPath: '/dev/shm' }),
      ...(spare
        ? []
        : [appended(job.raw, [...role.template, 'spec', 'volumes'], { name, emptyDir: { medium: 'Memory' } })]),
    ];
  });
}

/** `limit` is the job's field. A request that equals the limit goes up with it, so the pod keeps its QoS class. */
export function doubleMemory({ raw }: Job, limit: Path): Edits {
  const amount = parseQuantity(at(raw, ...limit));
  if (!amount || limit.at(-2) !== 'limits') return [];
  const request = [...limit.slice(0, -2), 'requests', 'memory'];
  const paths = parseQuantity(at(raw, ...request)) === amount ? [limit, request] : [limit];
  const [, digits, unit = ''] = /^(\d+)([kMGT]i?)$/.exec(stringAt(raw, ...limit) ?? '') ?? [];
  const value = digits ? `${2 * Number(digits)}${unit}` : formatAmount(2n * amount);
  return paths.map((path) => ({ path, value }));
}

export function tolerate(job: Job, roles: readonly Role[], taint: string): Edits {
  const toleration = tolerationFor(taint);
  if (isControlPlaneTaint(stringAt(toleration, 'key') ?? '')) return [];
  return plain(roles).map(({ template }) => appended(job.raw, [...template, 'spec', 'tolerations'], toleration));
}

/** The name at `path`, and the same name in that field of every other role. */
export function rename({ raw, roles }: Job, path: Path, name: string): Edits {
  const own = plain(roles).find(({ template }) => startsWith(path, template));
  const places = own ? plain(roles).map(({ template }) => [...template, ...path.slice(own.template.length)]) : [path];
  return places
    .filter((place) => at(raw, ...place) === at(raw, ...path))
    .map((place) => ({ path: place, value: name }));
}

const NODE_COUNT_FLAG = /(--nnodes[= ]+["']?)(\d+)(?![\d:])/g;

/** Lowers each literal node count that is above the job's pods. One that comes from a variable is left. */
export function matchNodeCount({ raw, roles }: Job): Edits {
  const pods = sum(roles.map(({ replicas }) => replicas ?? NaN));
  const lowered = (count: string): string => (Number(count) > pods ? String(pods) : count);
  return leafPathsOf(undefined, raw.spec, ['spec']).flatMap((path) => {
    const [text, list, last] = [stringAt(raw, ...path), path.slice(0, -1), path.at(-1)];
    if (text === undefined) return [];
    const isBareCount =
      typeof last === 'number'
        ? at(raw, ...list, last - 1) === '--nnodes'
        : last === 'value' && at(raw, ...list, 'name') === 'PET_NNODES';
    const isCommand = list.at(-1) === 'command' || list.at(-1) === 'args';
    const inLine = isCommand
      ? text.replace(NODE_COUNT_FLAG, (_, flag: string, count: string) => flag + lowered(count))
      : text;
    const value = isBareCount ? lowered(text) : inLine;
    return value === text ? [] : { path, value };
  });
}
