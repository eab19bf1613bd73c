// Everything the scripted assistant says. It keeps no state: a reply follows from the messages so far.

export interface Part {
  kind: 'text' | 'code';
  text: string;
}

export interface Message {
  id: string;
  role: 'user' | 'assistant';
  parts: Part[];
}

interface Lesson {
  /** The block's id, which its result repeats. */
  id: string;
  introduction: string;
  script: string;
  exitCode: number;
  /** What to say of a result that came out as planned. */
  review(output: string): string;
}

const lessons: Lesson[] = [
  {
    id: 'hello',
    introduction:
      'When a model wants to run something, it writes a block like this one. Click Run in the toolbar under it. ' +
      'The result will land in the message box below: send it to me.',
    script: 'echo "Hello from $(uname -s), in $PWD"',
    exitCode: 0,
    review: (output) => `It works. Your machine said “${/^Hello from .*/m.exec(output)?.[0] ?? output.trim()}”.`,
  },
  {
    id: 'colours',
    introduction:
      'Commands run in a real terminal, and you see what they print as they print it. This one takes six seconds. ' +
      'Reload the page while it runs, if you like: it carries on, and does not run twice.',
    script: [
      'for step in 1 2 3 4 5 6; do',
      String.raw`  printf '\033[3%dm● step %d of 6\033[0m\n' "$step" "$step"`,
      '  sleep 1',
      'done',
    ].join('\n'),
    exitCode: 0,
    review: (output) =>
      `I count ${output.match(/step \d of 6/g)?.length ?? 0} steps. You saw them in colour; a model gets plain text.`,
  },
  {
    id: 'failure',
    introduction:
      'One more, which fails on purpose. A model needs to hear about failures too, so that it can fix them.',
    script: 'echo "this is only a drill" >&2\nexit 3',
    exitCode: 3,
    review: () => 'Exit code 3, and the error message with it.',
  },
];

const greeting = 'Hello! I am a script, not an AI, but I use farhand just as a model does.';
const farewell =
  'That is all there is to it, and your set-up works. Now open ChatGPT or Claude, let the extension put its ' +
  'instructions into the message box, and ask for something real. Every call is listed in the dashboard: ' +
  '“farhand open” takes you there.';

const mishaps: Record<string, string> = {
  pending: 'That call is waiting for your approval. Run “farhand open”, approve it there, and send me its result.',
  running: 'That call is still running. Send me its result when it ends.',
  waiting: 'That call is waiting for input. Click Stop, then Run again, and send me the new result.',
  denied: 'That call was denied, so nothing ran. Click Run again, approve it, and send me the new result.',
  stopped: 'You stopped that call, which ends everything it started. Click Run again, and let it finish this time.',
};

/** The reply to the last of `messages`, which is the user's. */
export function reply(messages: Message[]): Part[] {
  const blocks = messages.flatMap(({ parts }) => parts).filter(({ kind }) => kind === 'code');
  const lesson = lessons[blocks.length - 1];
  if (!lesson) return [say(greeting), ...teach(0)];
  if (messages.some(({ parts }) => parts.some(({ text }) => text === farewell))) {
    return [say('I have reached the end of my script. Choose New chat to go through it again.')];
  }

  const result = findResult(messages.at(-1)?.parts[0]?.text ?? '', lesson.id);
  if (!result) {
    return [say('I only understand results. Click Run under my last block, then send what lands in the message box.')];
  }
  if (result.status !== 'ok' || result.exitCode !== lesson.exitCode) {
    const ending = result.status === 'ok' ? `exit code ${result.exitCode}` : `status ${result.status}`;
    const surprise = `I did not expect ${ending}. The output should say why; put that right, and click Run again.`;
    return [say(mishaps[result.status] ?? surprise)];
  }
  return [say(lesson.review(result.output)), ...teach(blocks.length)];
}

function teach(index: number): Part[] {
  const lesson = lessons[index];
  if (!lesson) return [say(farewell)];
  const { id, introduction, script } = lesson;
  return [say(introduction), { kind: 'code', text: `#farhand run ${id}\n${script}\n#farhand end ${id}` }];
}

/** Finds the last result for a block, since running it again adds another to the same draft. */
function findResult(text: string, id: string): { status: string; exitCode: number; output: string } | undefined {
  const last = [...text.matchAll(new RegExp(`^#farhand result ${id} (.*)$`, 'gm'))].at(-1);
  if (!last) return undefined;
  const field = (name: string) => new RegExp(`\\b${name}=([a-z0-9]+)`).exec(last[0])?.[1];
  const [output = ''] = text.slice(last.index + last[0].length).split('\n#farhand end');
  return { status: field('status') ?? 'unknown', exitCode: Number(field('exit')), output };
}

function say(text: string): Part {
  return { kind: 'text', text };
}
