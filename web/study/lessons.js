// What Learn teaches: the rules and the strategy as positions to solve, the named openings, and common questions.

/**
 * @typedef {object} Lesson
 * @property {string} title
 * @property {string} text
 * @property {string} setup The actions that lead to the position. Blue is to move.
 * @property {string} task
 * @property {string} answers The actions that solve it.
 * @property {string} praise
 * @property {boolean} [refused] The answers are illegal, and trying one is the lesson.
 */

/** @type {Lesson[]} */
export const RULES = [
  {
    title: "Reach the far side",
    text: "Blue starts on e1 and wins on any square of rank 9. Red starts on e9 and wins on rank 1. Blue moves first.",
    setup: "e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3",
    task: "Blue is one step from the flags. Win the game.",
    answers: "e9",
    praise: "That is a win. There are no draws.",
  },
  {
    title: "Step",
    text: "A turn is one action, and there is no pass. A pawn steps one square along a file or a rank, never through a barricade.",
    setup: "e2 d2h",
    task: "The way ahead is shut. Step towards the nearer end of the barricade.",
    answers: "f2",
    praise: "Yes. From f2 the way is open again.",
  },
  {
    title: "Or build",
    text: "Instead of moving, place one of your ten barricades. It is two squares long, blocks both players, never moves, and may not overlap or cross another.",
    setup: "e2 e8",
    task: "Place a barricade that blocks red's next step forward.",
    answers: "d7h e7h",
    praise: "Red now has to walk round it.",
  },
  {
    title: "Jump",
    text: "When the pawns are next to each other with no barricade between, the one to move may jump to the square behind the other.",
    setup: "e2 e8 e3 e7 e4 e6 b6h e5",
    task: "Jump over the red pawn.",
    answers: "e6",
    praise: "Two squares in one turn.",
  },
  {
    title: "Jump to the side",
    text: "Only when a barricade or the edge of the board is behind the other pawn may you land on either side of it, if no barricade is in that way.",
    setup: "e2 e8 e3 e7 e4 e6 e5 e6h",
    task: "The straight jump is shut. Land beside the red pawn.",
    answers: "d6 f6",
    praise: "That is the only time a pawn moves diagonally.",
  },
  {
    title: "Always leave a way",
    text: "A barricade that would leave either pawn with no route to its goal is refused. Pawns themselves do not count as obstacles.",
    setup: "d8v a2h f8v h2h",
    task: "Try to shut the red pawn in.",
    answers: "e7h e8h",
    praise: "Refused. You can make a route long, but never close the last one.",
    refused: true,
  },
];

/** @type {Lesson[]} */
export const STRATEGY = [
  {
    title: "Count both routes",
    text: "The race is between the two shortest routes, not between the ranks that the pawns stand on. Count both before you act.",
    setup: "e2 e8 e3 e7 e4 d4h d6h f4h",
    task: "Left or right? Take the step that shortens your route.",
    answers: "d4",
    praise: "Left is one step shorter.",
  },
  {
    title: "Price every barricade",
    text: "A barricade is worth what it adds to their route, less what it adds to yours. One that delays you both equally has only cost you a turn.",
    setup: "e2 e8 f2 e7 g2 c6h",
    task: "Find the barricade that costs red two steps and you none.",
    answers: "e6h",
    praise: "Two steps for one turn is a profit.",
  },
  {
    title: "Keep one for the end",
    text: "A late barricade can undo a whole journey. Keep one or two: with none left, you may be the one walking the long way round.",
    setup:
      "a2h e8 f1h c2v e2 a4h g3v e7 e3 h8h g7h e6 f4v e5 e5h b1h f3h c8v c6h c3h h1h e4 e5 h6v d5 h3h d6 e3 e6 d8h e7 g1v e8 e2",
    task: "Red is one step from winning, but has no barricades. Win the race with your last one.",
    answers: "d1h",
    praise: "Red has no answer.",
  },
  {
    title: "Watch the jump",
    text: "A jump gains a square, so as the pawns close in, work out who will get it. A barricade behind the pawn that would be jumped denies it.",
    setup: "e2 e8 e3 e7 e4 e6 e5 e6h",
    task: "Red has denied your jump, and is about to jump you. Deny it with a barricade behind your pawn.",
    answers: "d4h e4h",
    praise: "Now red can only jump to your side.",
  },
  {
    title: "Do not mirror",
    text: "Copying the opponent's barricades keeps the race level and gains nothing. Build on the side that they are not using.",
    setup: "e2 e8 d2 e7 c2 a5h c3 a7h",
    task: "Red has built on the left. Build within files e to i, so that red's route grows and yours does not.",
    answers: "e6h e5h e4h e3h e2h e1h",
    praise: "That costs red a step, and you nothing.",
  },
  {
    title: "One route for you, many for them",
    text: "A last route cannot be closed, so it is safe. Leave the opponent several that you can still close, and yourself one that they cannot.",
    setup: "e2 b5h e3 d5h d3 f5h c3 f9 b3 f8",
    task: "Red could still close your gap on the left. Make it the only gap.",
    answers: "h5h",
    praise: "Your gap must now stay open, and red has to come all the way over to it.",
  },
];

/**
 * @typedef {object} Opening
 * @property {string} name Its lines are under this name in openings.js.
 * @property {string} text
 * @property {string} [verdict] Which of its actions review dislikes, if any.
 */

/** @type {Opening[]} */
export const OPENINGS = [
  {
    name: "Reed",
    text: "Blue opens with c6h and f6h, in either order: two barricades three ranks in front of red, with one gap in the middle.",
    verdict: "Review counts c6h and f6h as mistakes: the bot would rather step forward.",
  },
  {
    name: "Reed, countered",
    text: "Red answers each of those barricades by closing the flank beside it, with a6h and h6h. Each player is left with one route.",
    verdict: "Review counts c6h, f6h, a6h and h6h as mistakes: the bot would rather step forward.",
  },
  {
    name: "Shiller",
    text: "Both pawns take three steps, then blue builds on its own baseline: c1v, d1v, e1v or f1v. Red gets two routes, and blue keeps one.",
    verdict: "Review counts c1v, d1v, e1v and f1v as mistakes: the bot would rather play e3h.",
  },
];

export const QUESTIONS = [
  ["How many barricades do I have?", "Ten each, for the whole game. With none left, you must move your pawn."],
  [
    "Can I trap the other player?",
    "No. Both pawns must always keep a route to their goal, so a barricade that would close the last one is refused. You can make that route very long.",
  ],
  [
    "Is there a clock?",
    "No: no clock makes you lose while you are there. If you lose your connection or close the page, a countdown starts, and you forfeit if you are not back within 90 seconds. If both players drop at once and stay away, the match is not counted. A server may change the times on this page, or add a limit to a turn, whose last minute you then see counted down.",
  ],
  [
    "What if my opponent will not move?",
    "After two minutes on one turn you may nudge them. They are asked “Still there?”, and forfeit unless they answer or move within 90 seconds. After fifteen minutes on one turn you may walk away, and the match is not counted.",
  ],
  [
    "Why am I asked “Still there?”",
    "Your opponent has waited a while, and nudged you. Press the button or play an action, and you may think on. Allow notifications under Account, and the question also reaches you in another window.",
  ],
  [
    "What happens if I leave a match?",
    "Forfeiting a ranked match by staying away, or stalling until your opponent walks away, is a strike. The second in 24 hours brings a warning. The third closes Find a Match to you for five minutes, and each further one doubles that, up to two hours. Resigning is never a strike, and nor is a fault of the server.",
  ],
  [
    "Why was my match from the queue friendly?",
    "Five matches a day between the same two players are ranked. After that the queue prefers anybody else, and if you two do meet, no rating changes.",
  ],
  [
    "How do I avoid or report a player?",
    "Press Block or Report on their profile, or under the result of your match. You never meet a player whom you have blocked, and they are not told. Your list is under Account.",
  ],
  [
    "Can I get help from the bot during a match?",
    "No. While you have a live match, hints, review and the practice bot keep silent in its positions. Programs may play only from an account that is labelled BOT, which is off the ladders and meets people only by invitation.",
  ],
  [
    "Does practice count?",
    "No. Practice runs in your browser and never changes your Elo, trophies or record. Nor do invitations and rematches. Only Find a Match is ranked.",
  ],
  ["Is it free?", "Yes. Nothing is paid for or wagered. Practice, Learn, review and watching need no account."],
  [
    "What are Elo and trophies?",
    "Elo measures strength: it starts at 1200, moves more when the result is a surprise, and decides whom you meet. Trophies mark progress: 30 for a win, 20 off for a loss, through the leagues Wood, Stone, Bronze, Silver, Gold and Diamond.",
  ],
  [
    "How do I read e3h?",
    "A square alone, like e2, is a pawn move. A barricade is named by the lowest file and rank of the four squares that it touches, then h if it lies along a rank or v along a file. So e3h lies between ranks 3 and 4, along files e and f.",
  ],
];
