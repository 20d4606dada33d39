import type { JsonObject } from '../base/json/value.ts';
import { groupOf, kindOf, splitApiVersion } from '../kube/metadata.ts';
import type { ResourceName } from '../kube/resources.ts';
import { apacheSparkApplication } from './apache-spark/application.ts';
import { appWrapperOf } from './appwrapper/appwrapper.ts';
import { clusterWorkflowTemplate, cronWorkflow, workflowTemplate } from './argo/makers.ts';
import { argoWorkflow } from './argo/workflow.ts';
import { cronJob } from './batch/cronjob.ts';
import { batchJob } from './batch/job.ts';
import { jobSet } from './jobset/jobset.ts';
import { katibExperiment, katibTrial } from './katib/katib.ts';
import type { JobKind } from './kind.ts';
import { mpiJob } from './kubeflow/mpijob.ts';
import { pyTorchJob } from './kubeflow/pytorchjob.ts';
import { tfJob } from './kubeflow/tfjob.ts';
import { jaxJob, mxJob, paddleJob, xgBoostJob } from './kubeflow/training-operator.ts';
import { kubelessFunction } from './kubeless/function.ts';
import { leaderWorkerSet } from './lws/leaderworkerset.ts';
import { notebook } from './notebooks/notebook.ts';
import type { Platform } from './platform.ts';
import { rayCluster } from './ray/cluster.ts';
import { rayJob } from './ray/job.ts';
import { rayService } from './ray/service.ts';
import { sparkApplication } from './spark/application.ts';
import { scheduledSparkApplication } from './spark/scheduled.ts';
import { submarine } from './submarine/platform.ts';
import { clusterTrainingRuntime, trainingRuntime, trainJob } from './trainer/trainjob.ts';
import { volcanoJob } from './volcano/job.ts';

const JOB_KINDS: readonly JobKind[] = [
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
  leaderWorkerSet,
  rayService,
  apacheSparkApplication,
];

/** The kinds that a module describes. */
export const KINDS: readonly JobKind[] = [
  ...JOB_KINDS,
  appWrapperOf(JOB_KINDS),
  cronJob,
  cronWorkflow,
  workflowTemplate,
  clusterWorkflowTemplate,
  scheduledSparkApplication,
];

/** The kinds of job that one run knows: those above, and any that the user named. */
export class KindRegistry {
  readonly #byName: ReadonlyMap<string, JobKind>;

  constructor(readonly all: readonly JobKind[] = KINDS) {
    this.#byName = new Map(all.map((kind) => [`${kind.kind}.${kind.group}`, kind]));
  }

  find({ group, kind }: Pick<ResourceName, 'group' | 'kind'>): JobKind | undefined {
    return this.#byName.get(`${kind}.${group}`);
  }

  of({ apiVersion, kind }: { apiVersion: string; kind: string }): JobKind | undefined {
    return this.find({ group: splitApiVersion(apiVersion).group, kind });
  }

  ofObject(object: JsonObject): JobKind | undefined {
    return this.find({ group: groupOf(object), kind: kindOf(object) });
  }

  with(kind: JobKind): KindRegistry {
    return this.find(kind) ? this : new KindRegistry([...this.all, kind]);
  }

  /** The kinds, with those whose jobs theirs may create, and those that may have made theirs. */
  withRelated(kinds: readonly JobKind[]): JobKind[] {
    const all = this.withNested(kinds);
    const makers = this.all.filter(({ makes }) => all.some((kind) => kind === makes?.kind));
    return [...new Set([...all, ...makers])];
  }

  /** The kinds, with those whose jobs theirs may create. */
  withNested(kinds: readonly JobKind[]): JobKind[] {
    const all = new Set(kinds);
    for (const { profiles, makes } of all) {
      for (const kind of this.all) if (kind === makes?.kind) all.add(kind);
      for (const nests of profiles.map(({ pods }) => pods.nests ?? [])) {
        for (const kind of this.all) if (nests === 'any' ? !kind.isTemplate : nests.includes(kind.kind)) all.add(kind);
      }
    }
    return [...all];
  }
}

/** The shortest word that names the kind beyond doubt, and in any run. */
export function kindWord({ kind, group }: Pick<ResourceName, 'kind' | 'group'>): string {
  const namesakes = KINDS.filter((other) => other.kind === kind);
  const isPlain = !group.includes('.') && namesakes.length === 0;
  return kind.toLowerCase() + (isPlain || (namesakes.length === 1 && namesakes[0]?.group === group) ? '' : `.${group}`);
}

export const PLATFORMS: readonly Platform[] = [submarine];
