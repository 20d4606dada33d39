import { type Shortfall, shortfallOf } from '../analysis/spec/launch-counts.ts';
import { matchNodeCount } from '../analysis/spec/patches.ts';
import { count } from '../base/text/phrases.ts';
import { withMakers } from '../inventory/inventory.ts';
import type { Report, Rule } from './engine/rule.ts';
import { exampleManifest } from './report/examples.ts';
import { inJob } from './report/placing.ts';

export const tooFewReplicas: Rule = {
  id: 'too-few-replicas',
  category: 'invalid',
  summary: "An --nnodes or -np in a manifest that the job's replicas cannot meet.",
  explanation: [
    'torchrun waits for --nnodes nodes until its rendezvous times out, and the pods hold their GPUs meanwhile. Open MPI refuses to start more ranks than the workers have slots, unless it may oversubscribe.',
    'Only numbers in the manifest are compared: in a command, or in an env value that the command names. It is a warning where more pods may join, from an autoscaler or another Job.',
  ],
  example: exampleManifest({ container: 'command: [torchrun, --nnodes=4, train.py]' }),

  check: ({ inventory }) =>
    withMakers(inventory).flatMap((job) => {
      const shortfall = shortfallOf(job);
      if (!shortfall) return [];
      return {
        ...inJob(job, shortfall.path),
        severity: shortfall.isDoubtful ? 'warning' : 'error',
        brief: `Too few replicas for ${shortfall.setting}`,
        ...describeShortfall(shortfall),
        patches:
          shortfall.counts === 'nodes'
            ? [{ label: 'Set --nnodes to the number of pods', edits: matchNodeCount(job) }]
            : undefined,
      };
    }),
};

function describeShortfall(shortfall: Shortfall): Pick<Report, 'message' | 'remedy'> {
  const { counts, setting, wanted, pods, slotsPerPod = 1, isDoubtful } = shortfall;
  if (counts === 'nodes') {
    return {
      message: `${setting} asks for ${wanted} nodes, and the job has ${count(pods, 'pod')}, so the rendezvous cannot complete${isDoubtful ? ' unless more pods join' : ''}.`,
      remedy: `Lower ${setting} to ${pods}, or raise the replicas to ${wanted} in all.`,
    };
  }
  return {
    message: `${setting} asks for ${wanted} ranks, and the job has ${count(pods, 'worker')} with ${count(slotsPerPod, 'slot')} each, so the launcher ${isDoubtful ? 'may' : 'will'} refuse to start.`,
    remedy: `Lower ${setting} to ${pods * slotsPerPod}, or raise the workers' replicas or slotsPerWorker.`,
  };
}
