import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { applyToJobs } from '../src/cli/flows/apply-to-jobs.ts';
import { changeFlags } from '../src/cli/flows/changing.ts';
import { deleteOrphans } from '../src/cli/flows/delete-orphans.ts';
import { deleteAction } from '../src/repair/actions/delete.ts';

export default class Delete extends MljobCommand {
  static override id = 'delete';
  static override summary = 'Delete a job, after showing what goes with it';
  static override usage = 'JOB...';
  static override description = [
    'Delete a job, after showing the pods, GPUs and volumes that go with it and saving a copy in the history.',
    '`undo` creates the job again. It cannot bring back pods, or the data in a deleted volume.',
    'With --orphans it deletes orphans of any kind, and checks the owner again before each. A PVC, or an object that is matched only by its labels or name, is deleted only when it is named.',
    'Nor is an object that owns a PVC deleted unless it is named. What a quarantined job left is never deleted as an orphan.',
  ].join('\n\n');
  static override examples = [
    { description: 'See what would go with a job', command: 'tfjob/ranker --dry-run' },
    { description: 'Delete a job that is stuck terminating', command: 'tfjob/ranker --remove-finalizers' },
    { description: 'See which orphans would be deleted', command: '--orphans --dry-run' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    cascade: Flags.option({
      options: ['background', 'foreground', 'orphan'] as const,
      description: 'What happens to the objects that it owns, as in kubectl (default: background)',
    })(),
    'remove-finalizers': Flags.boolean({
      description: 'For a job stuck terminating: skip the clean-up that it waits for',
    }),
    orphans: Flags.boolean({
      description: 'Delete the orphans that doctor reports, or those of them that are named',
    }),
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    const invocation = await this.invocation(Delete);
    const options = { cascade: invocation.flags.cascade, removeFinalizers: invocation.flags['remove-finalizers'] };
    return invocation.flags.orphans
      ? deleteOrphans(invocation, options)
      : applyToJobs(deleteAction, invocation, options);
  }
}
