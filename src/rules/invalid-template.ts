import { templateProblemsOf } from '../analysis/spec/problems.ts';
import { withMakers } from '../inventory/inventory.ts';
import type { Rule } from './engine/rule.ts';
import { inJob } from './report/placing.ts';
import { describeProblem } from './report/problem-report.ts';

export const invalidTemplate: Rule = {
  id: 'invalid-template',
  category: 'invalid',
  summary: 'A pod template that the API server will reject.',
  explanation: [
    'A CRD checks the types in a template, not its sense. A GPU request without a limit, a mount without a volume, two containers of one name or a missing image is stored, and then every pod made from it is rejected.',
    'The check needs no cluster, and allows for the volumes that the operator adds. Roles that have pods are skipped, and so are templates that the operator fills in.',
  ],
  example: `
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/trainer:1.0
              resources:
                requests: {nvidia.com/gpu: 1} # needs a limit
`,

  check: ({ inventory }) =>
    withMakers(inventory).flatMap((job) =>
      templateProblemsOf(job, inventory.query.reader).map(({ role, fix, ...problem }) => {
        const summary = `${problem.summary} No ${role.name} pod can be created.`;
        return {
          ...inJob(job, problem.path),
          ...describeProblem(job, { ...problem, summary }, inventory.query.reader),
          patches: fix && [{ label: 'Set the limit to the request', edits: [fix], isSafe: true }],
        };
      }),
    ),
};
