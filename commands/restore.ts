import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, manifestFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { changeFlags, forceFlag, setFlag } from '../src/cli/flows/changing.ts';
import { runRestore } from '../src/cli/flows/restore.ts';

export default class Restore extends MljobCommand {
  static override id = 'restore';
  static override summary = 'Bring a quarantined job back, with its pods';
  static override usage = 'JOB';
  static override description = [
    'Create a quarantined job again, and make it the owner of the pods and other objects that it left.',
    'A copy that is still undecodable needs --fix or --set. A finished job that would run again needs --force.',
    "The Job and LeaderWorkerSet controllers, Volcano and Kubeflow's operators carry on with the old pods; for others that is unknown. References to owners that are gone are dropped. A batch Job's deadline starts anew, and its finished indexes stay done only if you may patch jobs/status; losing them needs --force.",
    'Kueue suspends every new job. A training-operator job keeps its pods even so, unless its containers, pod counts or queue change; if it is not admitted in 15 seconds, the command stops with the pods untouched. Any other kind loses its pods, which needs --force. For a user who may only read Workloads, the job gets its own back through the label kueue.x-k8s.io/prebuilt-workload-name.',
  ].join('\n\n');
  static override examples = [
    { description: 'Fix a job and bring it back', command: 'mpijob/allreduce -n team-a --fix' },
    { description: 'See what would happen', command: 'mpijob/allreduce -n team-a --fix --dry-run' },
  ];
  static override args = { quarantined: jobsArg.job };
  static override flags = {
    ...selectionFlags,
    fix: Flags.boolean({ description: 'Fix the undecodable values, as the fix command would' }),
    ...setFlag,
    ...manifestFlag,
    ...forceFlag,
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runRestore(await this.invocation(Restore));
  }
}
