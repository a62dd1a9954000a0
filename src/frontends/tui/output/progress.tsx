import { Box, Text } from 'ink';
import { useEffect, useMemo, useState } from 'react';
import { callTitle, partsText } from '../../../events/texts.js';
import { answerChoices } from '../../views/answers.js';
import type { CallItem } from '../../views/chat.js';
import type { Activity, PendingQuestion } from '../../views/live.js';
import { escapeControls, oneLine } from '../../views/text.js';
import { splitIntoRows } from '../screen/rows.js';
import type { Paint, ScreenState } from '../screen/screen-state.js';
import { markdownLines } from './markdown.js';

const MAX_CALLS = 4;
const MAX_QUEUED = 2;
const MAX_WIDTH = 200;

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const SPINNER_FRAME_MS = 120;

const ANSWER_HINTS: Record<PendingQuestion['kind'], string> = {
  approval: 'Allow? y, s or n, and Enter: once, for this session, or no',
  question: 'Type your answer, or a number.',
};

function answerHint({ kind, answers }: PendingQuestion): string {
  if (!answers) return ANSWER_HINTS[kind];
  const hints = answerChoices(answers).map(({ key, hint }) => `[${key}] ${hint}`);
  return `Allow? ${hints.join(', ')}, and Enter`;
}

interface ProgressProps {
  state: ScreenState;
  maxRows: number;
  paint: Paint;
}

/** Shows the work in flight, or how to answer the question that holds it up. */
export function Progress(props: ProgressProps) {
  const { question, activity } = props.state;
  if (question) {
    return (
      <Text color="yellow" wrap={question.answers ? 'wrap' : 'truncate'}>
        {answerHint(question)}
      </Text>
    );
  }

  return (
    <Box flexDirection="column">
      <WorkInFlight {...props} />
      {activity && <ActivityLine activity={activity} />}
    </Box>
  );
}

/** Shows the end of the streaming reply, or else the running calls, and then the queued messages. */
function WorkInFlight({ state: { activity, runningCalls, waitingInput, size }, maxRows, paint }: ProgressProps) {
  const { text = '', reasoning = '' } = activity?.draft ?? {};
  const draftRows = useMemo(() => {
    const maxLength = maxRows * size.columns;
    const tail = text
      ? paint(markdownLines(text, maxLength)).trim()
      : escapeControls(reasoning.trim().slice(-maxLength));
    return tail ? splitIntoRows(tail, size.columns) : undefined;
  }, [text, reasoning, maxRows, size.columns, paint]);

  const callRows = runningCalls.slice(0, Math.min(MAX_CALLS, maxRows)).map(latestCallTitle);
  const queuedRows = waitingInput
    .slice(-MAX_QUEUED)
    .map(({ content }) => `queued: ${oneLine(partsText(content), MAX_WIDTH)}`);
  const rows = [...(draftRows ?? callRows), ...queuedRows].slice(-maxRows);

  return (
    <Box paddingLeft={2} flexDirection="column">
      {rows.map((row, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is a place on the screen, and holds no state.
        <Text key={position} dimColor={!text} wrap="truncate">
          {row || ' '}
        </Text>
      ))}
    </Box>
  );
}

const latestCallTitle = ({ call, inner }: CallItem) => oneLine(callTitle(inner?.at(-1)?.call ?? call), MAX_WIDTH);

function ActivityLine({ activity }: { activity: Activity }) {
  return (
    <Text wrap="truncate">
      <Spinner /> {activity.label} <Text dimColor>· type to steer · Esc stops</Text>
    </Text>
  );
}

function Spinner() {
  const [frame, setFrame] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setFrame((previous) => previous + 1), SPINNER_FRAME_MS);
    return () => clearInterval(timer);
  }, []);
  return <Text color="cyan">{SPINNER_FRAMES[frame % SPINNER_FRAMES.length]}</Text>;
}
