// A kind that no module describes. Its templates are found by their shape, and its pods by their owner.
import { sum } from '../base/collections.ts';
import type { Path } from '../base/json/path.ts';
import { at, isList, isObject, listAt, stringAt, type Json, type JsonObject } from '../base/json/value.ts';
import { kubernetesType, resourceType, withTypeAt, type GoType } from '../decode/types.ts';
import { trueCondition } from '../kube/conditions.ts';
import { phaseOf } from '../kube/pods.ts';
import type { ResourceName } from '../kube/resources.ts';
import type { JobKind, JobState, OperatorProfile, Role } from './kind.ts';
import { Composition, replicaCount, templateOf } from './shared/templates.ts';

const MAX_TEMPLATE_DEPTH = 12;
const OPEN = resourceType({ Spec: { '*': 'open' }, Status: { '*': 'open' } });

/** Beside a bare list of containers, words as common as these may well be the CRD's own, as may any unknown key. */
const COMMON_WORDS = ['priority', 'resources', 'os', 'hostname', 'overhead', 'serviceAccount', 'restartPolicy'];

function inlineFields(): [string, GoType][] {
  const podSpec = kubernetesType('PodSpec');
  return podSpec.kind === 'struct' ? [...podSpec.fields].filter(([field]) => !COMMON_WORDS.includes(field)) : [];
}

const isPodSpec = (value: Json | undefined): boolean =>
  listAt(value, 'containers').some((container) => at(container, 'image') !== undefined);

function podSpecsIn(value: Json | undefined, path: Path): Path[] {
  if (isPodSpec(value)) return [path];
  if (path.length > MAX_TEMPLATE_DEPTH) return [];
  const children = isList(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
  return children.flatMap(([step, child]) => podSpecsIn(child, [...path, step]));
}

function roles(job: JsonObject): Role[] {
  return podSpecsIn(job.spec, ['spec']).map((podSpec): Role => {
    const isTemplate = podSpec.length > 1 && podSpec.at(-1) === 'spec';
    const template = isTemplate ? podSpec.slice(0, -1) : podSpec;
    const composed = isTemplate ? undefined : new Composition(job);
    for (const [field] of composed ? inlineFields() : []) composed?.put(['spec', field], [...podSpec, field]);
    const named = template.findLastIndex((step) => step !== 'spec' && step !== 'template');
    const step = template[named] ?? 'template';
    const name =
      typeof step === 'number'
        ? (stringAt(job, ...template.slice(0, named + 1), 'name') ?? template.slice(named - 1, named + 1).join('-'))
        : step;
    const replicas = replicaCount(at(job, ...template.slice(0, -1), 'replicas'));
    return { name, template, composed, replicas, onDemand: true, partial: true };
  });
}

/** One point for each value of the template that the pod has, and one off for each that it lacks. */
function likeness(wanted: Json | undefined, actual: Json | undefined, depth = 0): number {
  if (depth > MAX_TEMPLATE_DEPTH) return 0;
  if (isObject(wanted))
    return sum(Object.entries(wanted).map(([key, item]) => likeness(item, at(actual, key), depth + 1)));
  if (!isList(wanted)) return wanted === actual ? 1 : -1;
  const partnerOf = (item: Json, index: number): Json | undefined =>
    (at(item, 'name') && listAt(actual).find((other) => at(other, 'name') === at(item, 'name'))) || at(actual, index);
  return sum(wanted.map((item, index) => likeness(item, partnerOf(item, index), depth + 1)));
}

/** A pod that runs none of a template's images or containers is a helper of the operator's own. */
export function likeliestRole(pod: JsonObject, candidates: readonly Role[], job: JsonObject): Role | undefined {
  const identifiersOf = (template: Json | undefined): Json[] =>
    listAt(template, 'spec', 'containers').flatMap((container) =>
      [at(container, 'name') ?? [], at(container, 'image') ?? []].flat(),
    );
  const own = identifiersOf(pod);
  return candidates
    .filter((role) => identifiersOf(templateOf(job, role)).some((identifier) => own.includes(identifier)))
    .map((role) => ({ role, score: likeness(templateOf(job, role), pod) }))
    .sort((first, second) => second.score - first.score)[0]?.role;
}

function state(job: JsonObject, pods: readonly JsonObject[]): JobState {
  const says = (...words: string[]): boolean =>
    words.some((word) => trueCondition(job, word) ?? at(job, 'status', 'phase') === word);
  if (says('Succeeded', 'Complete', 'Completed')) return 'Succeeded';
  if (says('Failed')) return 'Failed';
  if (says('Suspended') || at(job, 'spec', 'suspend') === true) return 'Suspended';
  if (pods.some((pod) => phaseOf(pod) === 'Running')) return 'Running';
  return pods.length > 0 ? 'Created' : 'Pending';
}

export function anyKind(resource: ResourceName, [newest, ...older]: readonly [string, ...string[]]): JobKind {
  const profile: OperatorProfile = {
    operator: `the ${resource.kind} controller`,
    version: newest,
    decoding: {
      type: OPEN,
      typeOf: (job) =>
        podSpecsIn(job.spec, ['spec']).reduce((type, path) => {
          const isTemplate = path.length > 1 && path.at(-1) === 'spec';
          const inline: GoType = { kind: 'struct', name: '', fields: new Map(inlineFields()), otherKeys: 'open' };
          return withTypeAt(
            type,
            isTemplate ? path.slice(0, -1) : path,
            isTemplate ? kubernetesType('PodTemplateSpec') : inline,
          );
        }, OPEN),
      scope: 'list',
      kubernetesTypes: { oldest: 8, newest: Infinity },
    },
    detection: { labels: { job: '' } },
    pods: {
      workloads: ['Job', 'StatefulSet', 'Deployment', 'ReplicaSet'],
      creates: [],
      roles,
      roleOf: likeliestRole,
      overwrites: ['restartPolicy', 'hostname', 'subdomain', 'schedulerName'].map((field) => ({
        path: ['spec', field],
        explains: ({ actual }) => actual !== undefined,
        does: 'replaces this field, as most controllers do',
        instead: `Look for a field of the ${resource.kind} that sets it.`,
      })),
    },
    status: { statusless: true, state, endFields: ['completionTime', 'endTime', 'finishedAt', 'terminationTime'] },
    editing: {
      templates: 'unknown',
      fields: {},
      pause: (job) =>
        typeof at(job, 'spec', 'suspend') === 'boolean' ? { path: ['spec', 'suspend'], value: true } : undefined,
    },
  };
  const { kind, group, plural, shortNames } = resource;
  return {
    kind,
    group,
    plural,
    shortNames,
    isGeneric: true,
    profiles: [profile, ...older.map((version) => ({ ...profile, version }))],
  };
}
