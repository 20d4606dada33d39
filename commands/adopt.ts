import * as Flags from '@oclif/core/flags';
import { anyNumberOf, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, namespaceFlag, secretsFlag } from '../src/cli/flags.ts';
import { runAdopt } from '../src/cli/flows/adopt.ts';
import { changeFlags } from '../src/cli/flows/changing.ts';

export default class Adopt extends MljobCommand {
  static override id = 'adopt';
  static override summary = 'Give an orphan an owner';
  static override usage = 'OBJECT... --owner KIND/NAME';
  static override description = [
    'Set the ownerReference of an orphan, so that the orphan is garbage collected with its new owner. Each OBJECT is KIND/NAME, of any kind.',
    "A wrong ownerReference gets an object deleted within seconds, so the owner's uid, scope and namespace are verified first. From then on, deleting the owner deletes the object.",
    'The owner must not be terminating or about to expire, and the preview warns if it has a TTL or belongs to a schedule. Secrets cannot be adopted, as their copies would go into the history.',
  ].join('\n\n');
  static override examples = [
    {
      description: 'Tie a notebook and its volume to the platform that made them',
      command: 'notebook/lab1 pvc/notebook-pvc-lab1 --owner deployment/submarine-server',
    },
    {
      description: 'Hand a pod to the job that was created again',
      command: 'pod/ranker-worker-0 --owner tfjob/ranker --dry-run',
    },
  ];
  static override args = { object: anyNumberOf('KIND/NAME, of any kind') };
  static override flags = {
    ...namespaceFlag,
    owner: Flags.string({ helpValue: 'KIND/NAME', description: 'The new owner, in the same namespace or in none' }),
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runAdopt(await this.invocation(Adopt));
  }
}
