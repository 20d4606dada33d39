import { anyNumberOf, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { changeFlags, forceFlag } from '../src/cli/flows/changing.ts';
import { runUndo } from '../src/cli/flows/undo.ts';

export default class Undo extends MljobCommand {
  static override id = 'undo';
  static override summary = 'Reverse a change';
  static override usage = '[ID]';
  static override description = [
    'Reverse a change from the history: the one with this id, or else the latest that has not been undone.',
    'An undo reaches only the cluster that the change was made in, and never overwrites a later edit. Its preview says what cannot be brought back, and warns if a value that blocks the operator would return.',
    'A cluster is known by the uid of kube-system, or else by its address and certificate authority, or else by the uid of the job, its children or its namespace. If none can be compared, --force is needed. A deleted object comes back under a new uid, and a deleted PVC comes back empty. Undoing `resubmit` deletes the copy.',
  ].join('\n\n');
  static override examples = [
    { description: 'Reverse the latest change', command: '' },
    { description: 'See what that would do', command: '--dry-run' },
  ];
  static override args = { change: anyNumberOf('The id of a change in the history') };
  static override flags = {
    namespace: { ...selectionFlags.namespace, description: 'Without an id, take the latest change in this namespace' },
    ...forceFlag,
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runUndo(await this.invocation(Undo));
  }
}
