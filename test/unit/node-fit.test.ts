import fc from 'fast-check';
import { fitOf } from '../../src/analysis/scheduling/node-fit.ts';

const nodeOf = ([cpu, memory, zone, isTainted], index) => ({
  metadata: { name: `n${index}`, labels: zone ? { zone } : {} },
  spec: { taints: isTainted ? [{ key: 'own', effect: 'NoSchedule' }] : [] },
  status: { allocatable: { cpu: String(cpu), memory: String(memory) } },
});
const specOf = (cpu, memory, rest) => ({ containers: [{ resources: { requests: { cpu, memory } } }], ...rest });

test('the room on the nodes is that of each one added up', () => {
  const node = fc.tuple(fc.nat(8), fc.nat(8), fc.constantFrom('a', 'b', ''), fc.boolean());
  const pod = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 9 }), fc.boolean(), fc.boolean());
  fc.assert(
    fc.property(fc.array(node), fc.array(pod), (sizes, pods) => {
      const nodes = sizes.map(nodeOf);
      for (const [cpu, memory, isPinned, tolerates] of pods) {
        const rest = {
          nodeSelector: isPinned ? { zone: 'a' } : {},
          tolerations: tolerates ? [{ operator: 'Exists' }] : [],
        };
        const room = sizes
          .filter(([, , zone, isTainted]) => (!isPinned || zone === 'a') && (tolerates || !isTainted))
          .reduce((all, [cpus, bytes]) => all + Math.floor(Math.min(cpus / cpu, bytes / memory)), 0);
        const fit = fitOf(specOf(cpu, memory, rest), nodes);
        expect([fit.holds(room), fit.holds(room + 1), fit.count().pods]).toEqual([true, false, room]);
      }
    }),
  );
});

test('pods of different sizes that fit the same nodes share one list of them', () => {
  const nodes = [
    [1, 1],
    [8, 1000],
    [8, 1001],
  ].map(nodeOf);
  const lists = new Set([10, 20, 30].map((memory) => fitOf(specOf(2, memory), nodes).usable));
  expect([...lists]).toEqual([nodes.slice(1)]);
});
