import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { changeFlags, setFlag } from '../src/cli/flows/changing.ts';
import { runResubmit } from '../src/cli/flows/resubmit.ts';

export default class Resubmit extends MljobCommand {
  static override id = 'resubmit';
  static override summary = 'Run a clean copy of a job, on other nodes or in another queue';
  static override usage = 'JOB';
  static override description = [
    'Create a copy of a job as it was submitted: without its status, owners, generated selectors, or anything that Kueue wrote on admission. The copy is not suspended, and starts from the beginning.',
    'The original stays as it is, and `undo` deletes the copy. While an earlier copy has not finished, a second one needs --name.',
    "The copy is named NAME-retry1, and has no marks of Argo CD, Flux or Helm. Undecodable values are fixed. Host names and selectors that hold the original's name are not rewritten, and the preview lists them. The jobs and workloads in an AppWrapper get generated names.",
    "--avoid-node adds a required node affinity to every role, for which Karpenter adds no nodes. It cannot reach a Workflow's templates that are kept elsewhere, or a RayJob's default submitter.",
  ].join('\n\n');
  static override examples = [
    { description: 'Run a failed job again, away from a bad node', command: 'pytorchjob/finetune --avoid-node gpu-17' },
    { description: 'Run it in another queue', command: 'finetune --queue spot --name finetune-spot' },
    { description: 'Run it with more workers', command: 'finetune --set /spec/pytorchReplicaSpecs/Worker/replicas=3' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    name: Flags.string({ description: 'The name of the copy (default: JOB-retry1, JOB-retry2, ...)' }),
    queue: Flags.string({ description: 'The queue for the copy' }),
    'avoid-node': Flags.string({
      multiple: true,
      helpValue: 'NODE',
      description: 'Keep every pod of the copy off this node',
    }),
    ...setFlag,
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runResubmit(await this.invocation(Resubmit));
  }
}
