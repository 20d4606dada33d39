import { complaintsAbout } from '../analysis/health/complaints.ts';
import { truncate } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import { objectWord } from '../inventory/selection.ts';
import type { Report, Rule } from './engine/rule.ts';
import { kubectlCommand } from './report/commands.ts';
import { JOB_UID } from './report/examples.ts';
import { inJob } from './report/placing.ts';

export const reportedUnhealthy: Rule = {
  id: 'reported-unhealthy',
  category: 'runtime',
  summary: 'A job or schedule whose own status says that it does not work, though it has not failed.',
  explanation: [
    "Some trouble shows in no pod: a Serve application that cannot be deployed, a schedule whose runs are rejected, a wrapper that is about to be reset. The operator's words are quoted. It is an error if the operator will not get past it until something is changed.",
  ],
  example: `
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: nightly, namespace: team-a, uid: ${JOB_UID}}
spec:
  schedules: ["0 2 * * *"]
  workflowSpec:
    workflowTemplateRef: {name: retrain}
status:
  conditions:
    - {type: SubmissionError, status: "True", message: "Failed to submit Workflow: exceeded quota"}
`,
  yieldsTo: [
    ...['undecodable', 'invalid-job', 'missing-reference'],
    ...['replica-failed', 'shared-memory', 'node-lost', 'unschedulable', 'image-pull'],
  ],

  check: ({ inventory }) =>
    inventory.selected.flatMap((job) =>
      complaintsAbout(job).map(({ reason, summary, said, remedy, isBroken, outlook }): Report => {
        const quoter = new Quoter(inventory.query.reader, [job.raw]);
        // A traceback ends with its error.
        const words =
          said && said.length > MAX_QUOTED ? `${said.slice(0, 150)} ... ${said.slice(150 - MAX_QUOTED)}` : said;
        return {
          ...inJob(job),
          severity: isBroken ? 'error' : 'warning',
          outlook,
          brief: truncate(reason, 40),
          message: words ? `${summary} Its status says: ${quoter.sentence(words, 2 * MAX_QUOTED)}` : summary,
          remedy,
          commands: [kubectlCommand(inventory, job.ref.namespace, 'describe', objectWord(job.ref))],
        };
      }),
    ),
};

const MAX_QUOTED = 600;
