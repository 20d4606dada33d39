import { unmountedVolumesOf } from '../analysis/spec/problems.ts';
import { listed } from '../base/text/phrases.ts';
import { withMakers } from '../inventory/inventory.ts';
import { isFinished } from '../inventory/job.ts';
import type { Rule } from './engine/rule.ts';
import { exampleJob } from './report/examples.ts';
import { inJob } from './report/placing.ts';

export const unmountedVolume: Rule = {
  id: 'unmounted-volume',
  category: 'runtime',
  summary: 'A volume that no container mounts.',
  explanation: [
    "What the job writes to the path that was meant goes to the container's own disk, and is lost with the pod. This is a note, since a webhook may add the mount; where there is a pod, it is looked at too.",
  ],
  example: exampleJob({ pod: 'volumes: [{name: checkpoints, emptyDir: {}}]' }),

  check: ({ inventory }) =>
    withMakers(inventory).flatMap((job) => {
      const idle = isFinished(job) ? [] : job.roles.flatMap((role) => unmountedVolumesOf(job, role));
      const [first] = idle;
      if (!first) return [];
      const [volumes, roles] = [new Set(idle.map(({ name }) => name)), new Set(idle.map(({ role }) => role.name))];
      return {
        ...inJob(job, first.path),
        severity: 'info',
        outlook: 'change',
        brief: 'A volume is not mounted',
        message: `No container mounts the volume${volumes.size > 1 ? 's' : ''} ${listed([...volumes], 6)}, in ${listed([...roles], 6)}.`,
        remedy: 'Add a volumeMount, or remove the volume.',
      };
    }),
};
