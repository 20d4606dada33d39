import { argoWorkflow } from './argo-workflow.ts';
import { batchJob } from './batch-job.ts';
import { jobSet } from './jobset.ts';
import { katibExperiment, katibTrial } from './katib.ts';
import type { JobKind, ResourceName } from './kind.ts';
import { kubelessFunction } from './kubeless-function.ts';
import { mpiJob } from './mpijob.ts';
import { notebook } from './notebook.ts';
import { pyTorchJob } from './pytorchjob.ts';
import { rayCluster, rayJob } from './ray.ts';
import { sparkApplication } from './spark-application.ts';
import { tfJob } from './tfjob.ts';
import { jaxJob, mxJob, paddleJob, xgBoostJob } from './training-operator.ts';
import { clusterTrainingRuntime, trainingRuntime, trainJob } from './trainjob.ts';
import { volcanoJob } from './volcano-job.ts';

/** The kinds that a module describes. */
export const KINDS: readonly JobKind[] = [
  tfJob,
  pyTorchJob,
  mpiJob,
  xgBoostJob,
  paddleJob,
  jaxJob,
  mxJob,
  trainJob,
  trainingRuntime,
  clusterTrainingRuntime,
  jobSet,
  batchJob,
  rayJob,
  rayCluster,
  volcanoJob,
  sparkApplication,
  notebook,
  argoWorkflow,
  katibExperiment,
  katibTrial,
  kubelessFunction,
];

const byName = new Map(KINDS.map((kind) => [`${kind.kind}.${kind.group}`, kind]));

/** Adds a kind that the user named, for the rest of this process. */
export function registerKind(kind: JobKind): void {
  if (!findKind(kind.group, kind.kind)) byName.set(`${kind.kind}.${kind.group}`, kind);
}

export const knownKinds = (): JobKind[] => [...byName.values()];
export const findKind = (group: string, kind: string): JobKind | undefined => byName.get(`${kind}.${group}`);

/** The kinds, with those whose jobs theirs may create. */
export function withNestedKinds(kinds: readonly JobKind[]): JobKind[] {
  const all = new Set(kinds);
  for (const { profiles } of all) {
    for (const { nests = [] } of profiles) {
      for (const kind of knownKinds())
        if (nests === 'any' ? !kind.isBlueprint : nests.includes(kind.kind)) all.add(kind);
    }
  }
  return [...all];
}

/** The shortest word that names the kind beyond doubt, and in any run. */
export function kindWord({ kind, group }: Pick<ResourceName, 'kind' | 'group'>): string {
  const namesakes = KINDS.filter((other) => other.kind === kind);
  const isPlain = !group.includes('.') && namesakes.length === 0;
  return kind.toLowerCase() + (isPlain || (namesakes.length === 1 && namesakes[0]?.group === group) ? '' : `.${group}`);
}

/** `mpijobs.kubeflow.org`: the name of its CRD, and one that kubectl always understands. */
export function resourceId({ plural, group }: Pick<ResourceName, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

/** kubectl's spellings: kind, plural or short name, in any case, then optionally `.group` or `.version.group`. */
export function isCalled(resource: ResourceName, word: string): boolean {
  const [name = '', ...rest] = word.toLowerCase().split('.');
  if (![resource.kind.toLowerCase(), resource.plural, ...(resource.shortNames ?? [])].includes(name)) return false;
  const group = rest.join('.').replace(/^v\d+((alpha|beta)\d+)?(\.|$)/, '');
  return group === '' || `${resource.group}.`.startsWith(`${group}.`);
}
