const { stdout } = process;

const [BOLD, DIM, RED, GREEN, YELLOW, MAGENTA, CYAN] = [1, 2, 31, 32, 33, 35, 36];
const MARGIN = 13;

/** The character and the colour of everything that is drawn. The characters alone tell them apart. */
const LOOKS = {
  up: ['─', GREEN],
  down: ['━', RED],
  '/orders hangs': ['┅', MAGENTA],
  served: ['●', GREEN],
  failed: ['×', RED],
  hung: ['○', MAGENTA],
  refused: ['·', YELLOW],
  probe: ['◆', CYAN],
  closed: ['─', GREEN],
  open: ['━', YELLOW],
  part: ['━', YELLOW],
  'half-open': ['◇', CYAN],
};

const paint = (colour, text) => (stdout.hasColors?.() ? `\x1b[${colour}m${text}\x1b[0m` : text);
const mark = (kind) => paint(LOOKS[kind][1], LOOKS[kind][0]);
const row = (label, text) => `  ${label.padEnd(MARGIN - 2)}${text}`;

/** Draws each run of one state as a line, which starts with the state's name if there is room. */
function band(states) {
  const runs = [];
  for (const state of states) {
    if (runs.at(-1)?.state === state) runs.at(-1).length++;
    else runs.push({ state, length: 1 });
  }
  return runs
    .map(({ state, length }) => {
      const [line, colour] = LOOKS[state];
      return paint(colour, (length > state.length ? `${state} ` : '').padEnd(length, line));
    })
    .join('');
}

/** A column for each round of calls, one to every route. A terminal sees it grow; a pipe gets the finished picture. */
export class Timeline {
  #axis = '';
  #roundsASecond;
  #rounds = [];
  #notes = [];
  #isLive;
  #linesDrawn = 0;

  constructor(width, roundsASecond) {
    this.#roundsASecond = roundsASecond;
    for (let second = 0; second * roundsASecond < width; second += 4) {
      this.#axis = `${this.#axis.padEnd(second * roundsASecond)}${second}s`;
    }
    // Lines that wrap cannot be drawn over.
    this.#isLive = stdout.isTTY && stdout.columns > MARGIN + width;
  }

  /** Adds the `server`'s health, the circuit's `state`, and the `results` by route. */
  add(round) {
    this.#rounds.push(round);
    if (this.#isLive) this.#draw();
  }

  /** Explains a change of the server's or the circuit's state, at the current round. */
  note(state, text) {
    const time = `${(this.#rounds.length / this.#roundsASecond).toFixed(1)}s`;
    this.#notes.push(row(time, `${paint(LOOKS[state][1], state.padEnd(15))}${text}`));
  }

  end(...summary) {
    this.#draw();
    console.log(`\n${summary.map((line) => `  ${paint(BOLD, line)}\n`).join('')}`);
  }

  #draw() {
    const rounds = this.#rounds;
    const kinds = rounds.flatMap(({ results }) => Object.values(results));
    const legend = ['served', 'failed', 'hung', 'refused', 'probe'].map(
      (kind) => `${mark(kind)} ${kind} ${kinds.filter((other) => other === kind).length}`,
    );
    const lines = [
      row('', paint(DIM, this.#axis)),
      row('server', band(rounds.map(({ server }) => server))),
      ...Object.keys(rounds[0].results).map((route) =>
        row(route, rounds.map(({ results }) => mark(results[route])).join('')),
      ),
      row('circuit', band(rounds.map(({ state }) => state))),
      '',
      row('', legend.join('   ')),
      row(
        '',
        ['closed', 'open', 'half-open'].map((state) => `${mark(state)} ${state}`).join('   '),
      ),
      '',
      ...this.#notes,
    ];
    if (this.#linesDrawn > 0) stdout.write(`\x1b[${this.#linesDrawn}F\x1b[J`);
    console.log(lines.join('\n'));
    this.#linesDrawn = lines.length;
  }
}
