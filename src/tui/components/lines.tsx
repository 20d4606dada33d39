import { Box, Text } from 'ink';
import { memo, type ReactElement } from 'react';

/** One row of the screen, already escaped and coloured. */
export const Line = memo(function Line({ text }: { text: string }): ReactElement {
  return <Text wrap="truncate-end">{text || ' '}</Text>;
});

/** Exactly `height` rows, starting from line `scroll`. Lines out of view are never rendered. */
export function Lines({
  lines,
  height,
  scroll = 0,
}: {
  lines: readonly string[];
  height: number;
  scroll?: number;
}): ReactElement {
  const start = Math.max(0, Math.min(scroll, lines.length - height));
  return (
    <Box flexDirection="column" height={height} flexShrink={0}>
      {lines.slice(start, start + height).map((text, row) => (
        <Line key={row} text={text} />
      ))}
    </Box>
  );
}
