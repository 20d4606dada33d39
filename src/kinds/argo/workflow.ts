import { groupBy } from '../../base/collections.ts';
import { itemsAt, type Path, startsWith } from '../../base/json/path.ts';
import { at, type Json, type JsonObject, listAt, objectAt, stringAt, stringsAt } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { annotationOf, nameOf, namespaceOf } from '../../kube/metadata.ts';
import { named } from '../../kube/resources.ts';
import type { JobKind, JobState, OperatorProfile, Overwrite, Problem, Role, SharedSource } from '../kind.ts';
import { Composition, pathInJob } from '../shared/templates.ts';
import { WORKFLOW_EDITING } from './editing.ts';
import { awaitedLocks } from './locks.ts';
import { explainWorkflowFailure, keepWorkflowPods } from './outcome.ts';
import { argoConfigMap, argoExclusion } from './scope.ts';
import { WORKFLOW_RENAMED, WORKFLOW_RULES, WORKFLOW_TYPE } from './types.ts';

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
export const STORED_TEMPLATES = ['status', 'storedTemplates'];
export const STORED_SPEC = ['status', 'storedWorkflowTemplateSpec'];
const NOT_CONTAINER_FIELDS = ['source', 'dependencies', 'mirrorVolumeMounts'];

/** A workflow made from a WorkflowTemplate keeps the merged spec in its status. */
function specOf(job: JsonObject): Path {
  return at(job, 'spec', 'workflowTemplateRef') && at(job, ...STORED_SPEC) ? STORED_SPEC : ['spec'];
}

function compose(job: JsonObject, spec: Path, own: Path): Composition {
  const pod = new Composition(job);
  const defaults = [...spec, 'templateDefaults'];
  /** The template is a strategic merge patch on the defaults. The workflow's value counts only if neither has one. */
  const inherit = (to: Path, field: Path, inWorkflow?: string): void => {
    pod.put(to, [...defaults, ...field], [...own, ...field], ...(inWorkflow ? [[...spec, inWorkflow]] : []));
    if (at(job, ...defaults, ...field) !== undefined) pod.merge(to, [...own, ...field]);
  };
  for (const from of [
    [...spec, 'podMetadata'],
    [...defaults, 'metadata'],
    [...own, 'metadata'],
  ]) {
    for (const field of ['labels', 'annotations']) pod.merge(['metadata', field], [...from, field]);
  }
  for (const field of INHERITED) inherit(['spec', field], [field], field);
  for (const field of WORKFLOW_ONLY) pod.put(['spec', field], [...spec, field]);
  inherit(['spec', 'priorityClassName'], ['priorityClassName'], 'podPriorityClassName');
  for (const from of [spec, own]) pod.append(['spec', 'hostAliases'], [...from, 'hostAliases']);

  const main = ['container', 'script'].find((field) => at(job, ...own, field));
  if (main) {
    const container = pod.container('main');
    inherit(container, [main]);
    pod.set([...container, 'name'], 'main');
  }
  pod.append(['spec', 'containers'], [...own, 'containerSet', 'containers']);
  for (const { path } of itemsAt(pod.template, 'spec', 'containers'))
    pod.append([...path, 'volumeMounts'], [...own, 'containerSet', 'volumeMounts']);
  for (const from of [defaults, own]) {
    pod.merge(['spec', 'containers'], [...from, 'sidecars']);
    pod.merge(['spec', 'initContainers'], [...from, 'initContainers']);
  }
  const containers = ['containers', 'initContainers'].flatMap((list) => itemsAt(pod.template, 'spec', list));
  for (const { path } of containers) for (const field of NOT_CONTAINER_FIELDS) pod.set([...path, field], undefined);

  // Only the volumes that something mounts are added, and the template's go before the workflow's.
  const wanted = new Set(
    containers.flatMap(({ item }) => listAt(item, 'volumeMounts').map((mount) => at(mount, 'name'))),
  );
  for (const from of [own, defaults, spec])
    pod.append(['spec', 'volumes'], [...from, 'volumes'], ({ name }) => wanted.delete(name));
  return pod;
}

/** The steps and tasks of a template. */
const callsIn = (job: JsonObject, template: Path): ReturnType<typeof itemsAt> => [
  ...itemsAt(job, ...template, 'dag', 'tasks'),
  ...listAt(job, ...template, 'steps').flatMap((_, index) => itemsAt(job, ...template, 'steps', index)),
];

/** The workflow's own, then `template.step` for inline ones, then `scope/library/template` for those it refers to. */
function templatesOf(job: JsonObject): { name: string; path: Path }[] {
  const own = itemsAt(job, ...specOf(job), 'templates').map(({ item, path }) => ({
    name: stringAt(item, 'name') ?? '',
    path,
  }));
  const inline = own.flatMap(({ name, path }) =>
    callsIn(job, path)
      .filter(({ item }) => item.inline)
      .map((call) => ({ name: `${name}.${stringAt(call.item, 'name') ?? ''}`, path: [...call.path, 'inline'] })),
  );
  const base = stringAt(job, 'spec', 'workflowTemplateRef', 'name');
  const stored = Object.keys(objectAt(job, ...STORED_TEMPLATES))
    .filter((key) => /^(namespaced|cluster)\//.test(key) && key.split('/')[1] !== base)
    .map((name) => ({ name, path: [...STORED_TEMPLATES, name] }));
  return [...own, ...inline, ...stored];
}

const roles = (job: JsonObject): Role[] =>
  templatesOf(job)
    .filter(({ path }) => POD_MAKERS.some((field) => at(job, ...path, field)))
    .map(({ name, path }) => ({
      ...{ name, template: path, composed: compose(job, specOf(job), path) },
      ...{ replicas: 0, onDemand: true, partial: true },
    }));

/** The name under which `templatesOf` has the template that a node runs. */
function templateNameOf(node: Json | undefined, job: JsonObject): string {
  const reference = at(node, 'templateRef');
  const scope = reference
    ? `${at(reference, 'clusterScope') ? 'cluster' : 'namespaced'}/${stringAt(reference, 'name') ?? ''}`
    : (stringAt(node, 'templateScope') ?? '');
  const name = stringAt(reference, 'template') ?? stringAt(node, 'templateName') ?? '';
  const [place, library] = scope.split('/');
  const isOwn = !place || place === 'local' || library === stringAt(job, 'spec', 'workflowTemplateRef', 'name');
  return isOwn ? name : `${scope}/${name}`;
}

function roleOf(pod: JsonObject, candidates: readonly Role[], job: JsonObject): Role | undefined {
  const nodes = objectAt(job, 'status', 'nodes');
  const node = at(nodes, annotationOf(pod, 'workflows.argoproj.io/node-id') ?? nameOf(pod));
  // The nodes may be compressed or offloaded. Pods are named <workflow>-<template>-<hash>.
  if (!node) return candidates.find(({ name }) => nameOf(pod).replace(/-\d+$/, '') === `${nameOf(job)}-${name}`);
  const wanted = roleNameOf(node, job);
  return candidates.find(({ name }) => name === wanted);
}

function roleNameOf(node: Json, job: JsonObject): string {
  // The node of an inline template has only its step's name, with any item or retry in brackets.
  const step = (stringAt(node, 'displayName') ?? '').replace(/\(.*/s, '');
  const boundary = at(job, 'status', 'nodes', stringAt(node, 'boundaryID') ?? '');
  return templateNameOf(node, job) || `${templateNameOf(boundary, job)}.${step}`;
}

const activeStepsOf = memoize((job: JsonObject) =>
  groupBy(
    Object.values(objectAt(job, 'status', 'nodes')).filter(
      (node) =>
        at(node, 'type') === 'Pod' &&
        ['Pending', 'Running'].includes(stringAt(node, 'phase') ?? '') &&
        !at(node, 'synchronizationStatus', 'waiting'),
    ),
    (node) => roleNameOf(node, job),
  ),
);

function validate(job: JsonObject): Problem[] {
  if (at(job, 'spec', 'workflowTemplateRef')) return [];
  const templates = itemsAt(job, 'spec', 'templates');
  const names = new Set(templates.map(({ item }) => item.name));
  const calls = templates.flatMap(({ path }) => callsIn(job, path));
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

function referencedTemplate(job: JsonObject): SharedSource[] {
  const requiredBy = ['spec', 'workflowTemplateRef', 'name'];
  const name = stringAt(job, ...requiredBy);
  if (!name || at(job, ...STORED_SPEC)) return [];
  const place = at(job, 'spec', 'workflowTemplateRef', 'clusterScope')
    ? { resource: named('ClusterWorkflowTemplate', 'argoproj.io') }
    : { resource: named('WorkflowTemplate', 'argoproj.io'), namespace: namespaceOf(job) };
  return [{ ...place, name, requiredBy }];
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

const fromCaller = (field: string): Overwrite => ({
  path: ['spec', field],
  explains: ({ job, role, path }) =>
    startsWith(pathInJob(role, path), [...specOf(job), field]) &&
    templatesOf(job).some((caller) => at(job, ...caller.path, field) && callsIn(job, caller.path).length > 0),
  does: "prefers that of the steps or dag template to the workflow's",
});

const STATES = new Map<string | undefined, JobState>([
  ['Running', 'Running'],
  ['Succeeded', 'Succeeded'],
  ['Failed', 'Failed'],
  ['Error', 'Failed'],
]);

const controller: OperatorProfile = {
  operator: 'Argo Workflows',
  version: 'v1alpha1',
  decoding: {
    type: WORKFLOW_TYPE,
    crdRules: WORKFLOW_RULES,
    renamed: WORKFLOW_RENAMED,
    placeholder: /\{\{.*\}\}/s,
    scope: 'object',
    kubernetesTypes: { oldest: 17, newest: 35 },
    validate,
  },
  detection: {
    labels: { job: 'workflows.argoproj.io/workflow' },
    imagePattern: /workflow-controller/,
    configMap: argoConfigMap,
    excludes: argoExclusion,
  },
  pods: {
    workloads: [],
    creates: ['PersistentVolumeClaim', 'ConfigMap', 'PodDisruptionBudget', 'WorkflowTaskResult', 'WorkflowTaskSet'],
    roles,
    roleOf,
    requires: referencedTemplate,
    podsDue: (job, { name }) => activeStepsOf(job).get(name)?.length ?? 0,
    overwrites: [
      ...['command', 'args'].map(commandLine),
      ...['nodeSelector', 'affinity', 'tolerations'].map(fromCaller),
      PATCHED,
    ],
  },
  status: {
    message: (job) =>
      [job.status, ...Object.values(objectAt(job, 'status', 'nodes')).filter((step) => at(step, 'phase') === 'Pending')]
        .map((part) => stringAt(part, 'message'))
        .find(Boolean),
    awaitedLocks,
    endFields: ['finishedAt'],
    explainFailure: explainWorkflowFailure,
    keepPods: keepWorkflowPods,
    timeToLive: ['Completion', 'Success', 'Failure'].map((end) => ['ttlStrategy', `secondsAfter${end}`]),
    finalizers: { 'workflows.argoproj.io/artifact-gc': "runs pods that delete the workflow's artifacts from storage" },
    state(job) {
      const state = STATES.get(stringAt(job, 'status', 'phase')) ?? 'Pending';
      return at(job, 'spec', 'suspend') === true && ['Running', 'Pending'].includes(state) ? 'Suspended' : state;
    },
  },
  editing: WORKFLOW_EDITING,
};

export const argoWorkflow: JobKind = {
  kind: 'Workflow',
  group: 'argoproj.io',
  plural: 'workflows',
  shortNames: ['wf'],
  profiles: [controller],
};
