import { lacksPods, refusalEvent, warningEventsRequest } from '../inventory/waiting.ts';
import { stringAt } from '../json/value.ts';
import { truncate } from '../text/phrases.ts';
import type { Rule } from './rule.ts';

export const creationRefused: Rule = {
  id: 'creation-refused',
  category: 'invalid',
  summary: 'A job without pods, and an event that says why.',
  explanation: [
    'When the operator finds a job invalid, or the API server refuses one of its pods, the only trace is a Warning event on the job or on a workload that it owns. This rule quotes the latest such event for a job that should have pods and has none. Events expire after about an hour unless they recur.',
  ],
  example: `
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: ranker, namespace: team-a, uid: 6f1c0d5e-0000-4000-8000-000000000002}
spec:
  tfReplicaSpecs:
    Worker:
      template:
        spec:
          containers:
            - {name: tensorflow, image: example.com/trainer:1.0}
---
apiVersion: v1
kind: Event
metadata: {name: ranker.1, namespace: team-a}
type: Warning
reason: FailedCreatePod
message: 'Error creating: pods "ranker-worker-0" is forbidden: exceeded quota'
involvedObject: {kind: TFJob, name: ranker, uid: 6f1c0d5e-0000-4000-8000-000000000002}
`,

  needs: ({ inventory }) =>
    inventory.running.filter((job) => job.podsKnown && lacksPods(job)).map(warningEventsRequest),

  check: ({ inventory, evidence }) =>
    inventory.running.flatMap((job) => {
      const event = job.podsKnown && lacksPods(job) ? refusalEvent(job, evidence) : undefined;
      if (!event) return [];
      const reason = stringAt(event, 'reason') ?? '';
      const where = `${stringAt(event, 'involvedObject', 'kind') ?? ''} ${stringAt(event, 'involvedObject', 'name') ?? ''}`;
      return {
        severity: 'error',
        object: job.ref,
        path: null,
        brief: `No pods: ${reason}`,
        message: `The job has no pods: ${truncate(stringAt(event, 'message') ?? reason, 600)}`,
        remedy: 'Mend what the event names. The operator keeps trying.',
        evidence: [`Event ${reason} on ${where}.`],
        source: job.origin?.position([]),
      };
    }),
};
