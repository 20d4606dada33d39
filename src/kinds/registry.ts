import type { JobKind, ResourceName, WorkloadKind } from './kind.ts';
import { kubelessFunction } from './kubeless-function.ts';
import { mpiJob } from './mpijob.ts';
import { pyTorchJob } from './pytorchjob.ts';
import { tfJob } from './tfjob.ts';
import { jaxJob, mxJob, paddleJob, xgBoostJob } from './training-operator.ts';

export const KINDS: readonly JobKind[] = [
  tfJob,
  pyTorchJob,
  mpiJob,
  xgBoostJob,
  paddleJob,
  jaxJob,
  mxJob,
  kubelessFunction,
];

export const WORKLOADS: Record<WorkloadKind, ResourceName> = {
  Job: { kind: 'Job', group: 'batch', plural: 'jobs' },
  StatefulSet: { kind: 'StatefulSet', group: 'apps', plural: 'statefulsets' },
  Deployment: { kind: 'Deployment', group: 'apps', plural: 'deployments' },
  ReplicaSet: { kind: 'ReplicaSet', group: 'apps', plural: 'replicasets' },
};

export function findKind(group: string, kind: string): JobKind | undefined {
  return KINDS.find((candidate) => candidate.kind === kind && candidate.group === group);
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
