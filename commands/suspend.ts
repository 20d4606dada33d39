import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { applyToJobs } from '../src/cli/flows/apply-to-jobs.ts';
import { changeFlags } from '../src/cli/flows/changing.ts';
import { suspendAction } from '../src/repair/actions/suspend.ts';

export default class Suspend extends MljobCommand {
  static override id = 'suspend';
  static override summary = "Stop a job's pods and free its GPUs, and keep the job";
  static override usage = 'JOB...';
  static override description = [
    "Stop a job's pods and free its GPUs and quota. The job stays, and `resume` or `undo` starts it again.",
    "Kueue would resume a suspended job at once, so under Kueue the job's Workload is deactivated instead. For a kind that cannot be suspended, the error gives the nearest alternative.",
    'Pods start again from the beginning; a batch Job keeps its completions. An Argo Workflow finishes its running steps and starts no others. A schedule starts no more runs, and leaves those under way. Under Kueue you must be allowed to patch Workloads, which its role for users does not grant.',
  ].join('\n\n');
  static override examples = [
    { description: 'Free the GPUs of a job', command: 'tfjob/train' },
    { description: 'See which pods and quota would go', command: 'train ranker --dry-run' },
  ];
  static override args = jobsArg;
  static override flags = { ...selectionFlags, ...changeFlags, ...secretsFlag, ...connectionFlags };

  async run(): Promise<number> {
    return applyToJobs(suspendAction, await this.invocation(Suspend), {});
  }
}
