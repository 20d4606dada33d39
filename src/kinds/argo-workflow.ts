import type { Path } from '../json/path.ts';
import { at, listAt, stringAt, stringsAt, type JsonObject } from '../json/value.ts';
import { annotationOf, nameOf } from '../objects/metadata.ts';
import { WORKFLOW_TYPE } from './argo-types.ts';
import type { JobKind, JobState, OperatorProfile, Overwrite, Problem, Role } from './kind.ts';
import { Composition, itemsAt } from './templates.ts';

const POD_MAKERS = ['container', 'script', 'containerSet', 'resource', 'data'];
/** The template's value takes the place of the workflow's. */
const INHERITED = [
  'nodeSelector',
  'affinity',
  'tolerations',
  'securityContext',
  'serviceAccountName',
  'schedulerName',
  'automountServiceAccountToken',
];
const WORKFLOW_ONLY = ['hostNetwork', 'dnsPolicy', 'dnsConfig', 'imagePullSecrets'];
const NOT_CONTAINER_FIELDS = ['source', 'dependencies', 'mirrorVolumeMounts'];

/** A workflow made from a WorkflowTemplate keeps the merged spec in its status. */
function specOf(job: JsonObject): Path {
  const stored = ['status', 'storedWorkflowTemplateSpec'];
  return at(job, 'spec', 'workflowTemplateRef') && at(job, ...stored) ? stored : ['spec'];
}

function compose(job: JsonObject, spec: Path, own: Path): Composition {
  const pod = new Composition(job);
  const choices = (field: string, inWorkflow = field): Path[] => [
    [...own, field],
    [...spec, 'templateDefaults', field],
    [...spec, inWorkflow],
  ];
  for (const field of ['labels', 'annotations']) {
    for (const from of [
      [...spec, 'podMetadata'],
      [...own, 'metadata'],
    ])
      pod.merge(['metadata', field], [...from, field]);
  }
  for (const field of INHERITED) pod.put(['spec', field], ...choices(field));
  for (const field of WORKFLOW_ONLY) pod.put(['spec', field], [...spec, field]);
  pod.put(['spec', 'priorityClassName'], ...choices('priorityClassName', 'podPriorityClassName'));
  for (const from of [spec, own]) pod.append(['spec', 'hostAliases'], [...from, 'hostAliases']);

  const main = ['container', 'script'].find((field) => at(job, ...own, field));
  if (main) {
    const container = pod.container('main');
    pod.put(container, [...own, main]);
    pod.set([...container, 'name'], 'main');
  }
  pod.append(['spec', 'containers'], [...own, 'containerSet', 'containers']);
  pod.append(['spec', 'containers'], [...own, 'sidecars']);
  pod.append(['spec', 'initContainers'], [...own, 'initContainers']);
  const containers = ['containers', 'initContainers'].flatMap((list) => itemsAt(pod.template, 'spec', list));
  for (const { path } of containers) for (const field of NOT_CONTAINER_FIELDS) pod.set([...path, field], undefined);

  // Only the volumes that something mounts are added, and the template's go before the workflow's.
  const wanted = new Set(
    containers.flatMap(({ item }) => listAt(item, 'volumeMounts').map((mount) => at(mount, 'name'))),
  );
  for (const from of [own, spec])
    pod.append(['spec', 'volumes'], [...from, 'volumes'], ({ name }) => wanted.delete(name));
  return pod;
}

function roles(job: JsonObject): Role[] {
  const spec = specOf(job);
  return itemsAt(job, ...spec, 'templates')
    .filter(({ item }) => POD_MAKERS.some((field) => item[field]))
    .map(({ item, path }) => ({
      ...{ name: stringAt(item, 'name') ?? '', template: path, composed: compose(job, spec, path) },
      ...{ replicas: 0, onDemand: true, partial: true },
    }));
}

function roleOf(pod: JsonObject, candidates: readonly Role[], job: JsonObject): Role | undefined {
  const node = at(job, 'status', 'nodes', annotationOf(pod, 'workflows.argoproj.io/node-id') ?? nameOf(pod));
  if (node) {
    const isOwn = !at(node, 'templateRef') && /^(local\/|$)/.test(stringAt(node, 'templateScope') ?? '');
    return isOwn ? candidates.find(({ name }) => name === at(node, 'templateName')) : undefined;
  }
  // The nodes may be compressed or offloaded. Pods are named <workflow>-<template>-<hash>.
  return candidates.find(({ name }) => nameOf(pod).replace(/-\d+$/, '') === `${nameOf(job)}-${name}`);
}

function validate(job: JsonObject): Problem[] {
  if (at(job, 'spec', 'workflowTemplateRef')) return [];
  const templates = itemsAt(job, 'spec', 'templates');
  const names = new Set(templates.map(({ item }) => item.name));
  const calls = templates.flatMap(({ item, path }) => [
    ...itemsAt(job, ...path, 'dag', 'tasks'),
    ...listAt(item, 'steps').flatMap((_, index) => itemsAt(job, ...path, 'steps', index)),
  ]);
  return [['spec', 'entrypoint'], ['spec', 'onExit'], ...calls.map(({ path }) => [...path, 'template'])].flatMap(
    (path) => {
      const name = stringAt(job, ...path);
      if (!name || name.includes('{{') || names.has(name) || templates.length === 0) return [];
      return {
        path,
        summary: `The workflow has no template named ${name}.`,
        remedy: 'Use the name of one of spec.templates.',
      };
    },
  );
}

const commandLine = (field: string): Overwrite => ({
  path: ['spec', '*', '*', field],
  explains({ pod, actualPath, wanted, actual }) {
    const inFile = listAt(pod, ...actualPath.slice(0, 3), 'env').some(
      (variable) => at(variable, 'name') === 'ARGO_CONTAINER_ARGS_FILE',
    );
    return (inFile && field === 'args') || stringsAt(actual).join('\0').includes(stringsAt(wanted).join('\0'));
  },
  does: 'runs it through its executor',
});

const PATCHED: Overwrite = {
  path: ['spec'],
  explains({ job, role, path }) {
    const patches = [role.template, specOf(job), [...specOf(job), 'templateDefaults']].flatMap(
      (from) => stringAt(job, ...from, 'podSpecPatch') ?? [],
    );
    const field = String(typeof path[2] === 'number' && path[1] !== 'tolerations' ? (path[3] ?? path[1]) : path[1]);
    return patches.some((patch) => patch.includes(field) || /^\s*\{\{/.test(patch));
  },
  does: 'applies the podSpecPatch over it',
};

const STATES = new Map<string | undefined, JobState>([
  ['Running', 'Running'],
  ['Succeeded', 'Succeeded'],
  ['Failed', 'Failed'],
  ['Error', 'Failed'],
]);

const controller: OperatorProfile = {
  operator: 'Argo Workflows',
  version: 'v1alpha1',
  type: WORKFLOW_TYPE,
  placeholder: /\{\{.*\}\}/s,
  decoding: 'object',
  kubernetesTypes: { oldest: 17, newest: 35 },
  labels: { job: 'workflows.argoproj.io/workflow' },
  program: /workflow-controller/,
  workloads: [],
  creates: ['PersistentVolumeClaim', 'ConfigMap', 'PodDisruptionBudget', 'WorkflowTaskResult', 'WorkflowTaskSet'],
  onEdit: 'new-pods',
  finalizers: { 'workflows.argoproj.io/artifact-gc': "runs pods that delete the workflow's artifacts from storage" },
  roles,
  roleOf,
  validate,
  state(job) {
    const state = STATES.get(stringAt(job, 'status', 'phase')) ?? 'Pending';
    return at(job, 'spec', 'suspend') === true && ['Running', 'Pending'].includes(state) ? 'Suspended' : state;
  },
  overwrites: [commandLine('command'), commandLine('args'), PATCHED],
};

export const argoWorkflow: JobKind = {
  kind: 'Workflow',
  group: 'argoproj.io',
  plural: 'workflows',
  shortNames: ['wf'],
  profiles: [controller],
};
