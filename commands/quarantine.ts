import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { changeFlags } from '../src/cli/flows/changing.ts';
import { runQuarantine } from '../src/cli/flows/quarantine.ts';

export default class Quarantine extends MljobCommand {
  static override id = 'quarantine';
  static override summary = 'Remove a job that blocks its operator, and keep its pods';
  static override usage = 'JOB...';
  static override description = [
    'Remove a job without stopping its pods, so that its operator can reconcile other jobs again.',
    'The whole job is archived in a Secret in its namespace and in the local history, its child objects are labelled, and the job is deleted without them. `restore` brings it back.',
    "Without the right to create Secrets, or for a job over 1 MiB, the history has the only copy. If a webhook keeps the garbage collector from ending the delete, the job's reference is taken off each child directly. A finalizer is left to its operator, and the job is made decodable meanwhile. Where that operator would delete the pods, --stop-pods is required.",
    "A job with pods keeps its quota, until Kueue 0.18 or later releases it. A waiting job's Workload is deactivated, and its PodGroup deleted. --stop-pods and --discard delete both. If you may only read Workloads, the preview says when the quota stays held.",
  ].join('\n\n');
  static override examples = [
    { description: "Free the operator, and leave the job's pods running", command: 'mpijob/allreduce -n team-a' },
    { description: 'See what is in quarantine, and the GPUs, quota and volumes that it holds', command: '--list -A' },
    { description: 'Discard a job permanently', command: 'mpijob/allreduce -n team-a --discard --stop-pods' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    'stop-pods': Flags.boolean({ description: "Also delete the job's pods and workloads, and release its quota" }),
    reason: Flags.string({
      helpValue: 'TEXT',
      description: "Why, for the job's owner (default: the undecodable field)",
    }),
    list: Flags.boolean({ description: 'List the quarantined jobs' }),
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format of --list' })(),
    discard: Flags.boolean({
      description: 'End a quarantine permanently, without restoring the job, and release its quota',
    }),
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runQuarantine(await this.invocation(Quarantine));
  }
}
