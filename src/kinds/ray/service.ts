// https://github.com/ray-project/kuberay/blob/v1.7.0/ray-operator/apis/ray/v1/rayservice_types.go
import { at, type Json, type JsonObject, objectAt, stringAt } from '../../base/json/value.ts';
import { conditionOf, trueCondition } from '../../kube/conditions.ts';
import { phaseOf } from '../../kube/pods.ts';
import { type EditRule, suspends } from '../editing.ts';
import { type Complaint, variant } from '../kind.ts';
import { requires } from '../shared/crd-rules.ts';
import { clusterProfile, clusterRoles, groupProblems, ownName, rayKind } from './cluster.ts';
import { RAY_RULES, RAY_SERVICE_TYPE } from './types.ts';

const CLUSTER_SPEC = ['spec', 'rayClusterConfig'];

/** Releases before v1.3 have no conditions. */
const isServing = (job: JsonObject): boolean =>
  conditionOf(job, 'Ready') ? !!trueCondition(job, 'Ready') : at(job, 'status', 'serviceStatus') === 'Running';

const hasFailed = (part: Json | undefined): boolean =>
  ['DEPLOY_FAILED', 'UNHEALTHY'].includes(stringAt(part, 'status') ?? '');

function applicationComplaints(job: JsonObject, cluster: 'active' | 'pending'): Complaint[] {
  const applications = Object.entries(objectAt(job, 'status', `${cluster}ServiceStatus`, 'applicationStatuses'));
  return applications
    .filter(([, application]) => hasFailed(application))
    .map(([name, application]) => {
      const reason = stringAt(application, 'status') ?? '';
      // The application's own message only names the deployments that failed.
      const deployments = Object.entries(objectAt(application, 'serveDeploymentStatuses'))
        .filter(([, deployment]) => hasFailed(deployment))
        .map(([part, deployment]) => `deployment ${part}: ${stringAt(deployment, 'message') ?? ''}`);
      const isUpgrade = cluster === 'pending' && isServing(job);
      const isFinal = reason === 'DEPLOY_FAILED';
      return {
        reason,
        summary: `The Serve application ${name} is ${reason}${isUpgrade ? ' on the new cluster. The old one goes on serving, and both keep their nodes' : ''}.`,
        said: deployments[0] ?? stringAt(application, 'message'),
        remedy: isFinal
          ? 'Fix the application, its image or spec.serveConfigV2. Ray does not deploy it again by itself.'
          : "Ray restarts unhealthy replicas. If this lasts, read the logs under /tmp/ray/session_latest/logs/serve in the cluster's pods.",
        isBroken: isFinal,
        outlook: isFinal ? 'change' : 'unknown',
      };
    });
}

const FINAL_REASONS = new Map([
  ['ValidationFailed', 'KubeRay rejects the spec.'],
  ['InitializingTimeout', 'The service was not ready within its initializing timeout, and KubeRay has given it up.'],
]);

function complaints(job: JsonObject): Complaint[] {
  const ready = conditionOf(job, 'Ready');
  const reason = stringAt(ready, 'reason') ?? '';
  const summary = FINAL_REASONS.get(reason);
  const remedy = `Fix what the message names${reason === 'InitializingTimeout' ? ', and create the service again' : ''}.`;
  if (summary)
    return [{ reason, summary, remedy, said: stringAt(ready, 'message'), isBroken: true, outlook: 'change' }];
  return [...applicationComplaints(job, 'active'), ...applicationComplaints(job, 'pending')];
}

const upgrades: EditRule = ({ job }) => (at(job, 'spec', 'upgradeStrategy', 'type') === 'None' ? 'ignored' : 'rollout');

export const rayService = rayKind(
  'RayService',
  variant(clusterProfile, {
    decoding: {
      type: RAY_SERVICE_TYPE,
      crdRules: { ...RAY_RULES, ClusterSpec: requires('headGroupSpec') },
      crdDefaults: undefined,
      validate: (job) => [...ownName(job, 'RayService', 47), ...groupProblems(job, CLUSTER_SPEC)],
    },
    detection: { labels: { job: 'ray.io/originated-from-cr-name' } },
    // Its clusters answer for their pods: an autoscaler resizes them, and during an upgrade there are two.
    pods: {
      workloads: [],
      nests: ['RayCluster'],
      creates: ['Service'],
      roles: (job) => clusterRoles(job, CLUSTER_SPEC),
    },
    status: {
      complaints,
      awaitsStart: (job) => !isServing(job),
      finalizers: { 'ray.io/rayservice-finalizer': "deletes the service's Ray clusters" },
      state(job, pods) {
        if (at(job, 'spec', 'suspend') === true) return 'Suspended';
        if (isServing(job) || pods.some((pod) => phaseOf(pod) === 'Running')) return 'Running';
        return pods.length > 0 ? 'Created' : 'Pending';
      },
    },
    editing: {
      templates: upgrades,
      fields: {
        '/spec/suspend': suspends,
        '/spec/serveConfigV2': 'not-in-pods',
        '/spec/rayClusterConfig/rayVersion': upgrades,
        // The counts are left to the autoscaler, and are not passed on to a cluster that exists.
        ...Object.fromEntries(
          ['replicas', 'minReplicas', 'maxReplicas'].map((key) => [
            `/spec/rayClusterConfig/workerGroupSpecs/*/${key}`,
            'ignored' as const,
          ]),
        ),
      },
      suspend: ['spec', 'suspend'],
      finalizerStopsPods: true,
    },
  }),
);
