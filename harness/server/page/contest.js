// The contest's page. What the server sends is only ever put in as text, never parsed as HTML.
import { duration, moment, progressPlot } from "./plot.js";

const PERIOD_MS = 3000;
const PAGE_ROWS = 50;
const $ = id => document.getElementById(id);
const state = { token: localStorage.getItem("podium-token"), board: null, offset: 0, plotted: "", opened: null };
const drawn = new Map();
let latestRefresh = 0;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A part is drawn again only when its data has changed, so that focus and selection stay.
function draw(id, data, make) {
  const key = JSON.stringify(data);
  if (drawn.get(id) !== key) $(id).replaceChildren(...make());
  drawn.set(id, key);
}

const say = (id, text) => draw(id, text, () => [text]);
const toned = (tone, text) => element("span", { className: tone }, text);

// A heading that starts with ">" aligns its column to the right.
function table(headings, rows, rowClass = () => "") {
  const cell = (tag, content, i) => element(tag, { className: headings[i][0] === ">" ? "right" : "" }, ...[content].flat());
  return element("table", {},
    element("thead", {}, element("tr", {}, ...headings.map((text, i) => cell("th", text.replace(">", ""), i)))),
    element("tbody", {}, ...rows.map((row, r) =>
      element("tr", { className: rowClass(r) }, ...row.map((content, i) => cell("td", content, i))))));
}

async function call(route, options = {}) {
  const reply = await fetch(route, { ...options, headers: state.token ? { "X-Popcorn-Cli-Id": state.token } : {} });
  const json = await reply.json().catch(() => ({ detail: `status ${reply.status}` }));
  if (!reply.ok) throw Object.assign(new Error(json.detail), { status: reply.status });
  return json;
}

function action(label, work) {
  return element("button", { type: "button", onclick: () => attempt(work) }, label);
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    draw("outcome", Math.random(), () => [toned("bad", error.message)]);
  }
  await refresh();
}

function rankings(rows, board, user) {
  if (!rows.length) return element("p", {}, "Nobody is ranked yet.");
  const onGpu = board.gpu.toLowerCase() !== "cpu";
  const cells = rows.map(row => row.baseline
    ? ["", toned("faint", "baseline"), toned("faint", duration(row.score_us)), toned("faint", "1.00x"), "", "", ""]
    : [String(row.rank),
       action(row.user_name, () => { state.plotted = row.user_id; }),
       duration(row.score_us),
       row.speedup ? `${row.speedup.toPrecision(3)}x` : "",
       String(row.runs),
       [board.published ? action(row.submission_name, () => open(`sources/${row.submission_id}`)) : row.submission_name,
        onGpu && !row.witnessed ? toned("notice", " not witnessed") : ""],
       moment(row.submission_time)]);
  return table([">Rank", "User", ">Score", ">Speed-up", ">Runs", "File", "Sent"], cells,
               r => user && rows[r].user_id === user.user_id ? "own" : "");
}

function showBoard(board, user) {
  const rows = [...board.rows];
  if (board.own && !rows.some(row => row.user_id === board.own.user_id)) rows.push(board.own);
  if (board.baseline_us && rows.length) rows.push({ baseline: true, score_us: board.baseline_us });
  rows.sort((a, b) => a.score_us - b.score_us);
  draw("rows", [rows, board.published, user], () => [rankings(rows, board, user)]);
  $("pages").hidden = board.users <= PAGE_ROWS;
  $("earlier").disabled = state.offset === 0;
  $("later").disabled = state.offset + PAGE_ROWS >= board.users;
  say("page", `${state.offset + 1} to ${state.offset + board.rows.length} of ${board.users}`);

  $("progress").hidden = !board.progress.length;
  const width = $("plot").clientWidth;
  draw("plot", [board.progress, board.baseline_us, width],
       () => board.progress.length ? [progressPlot(board.progress, board.baseline_us, width)] : []);
  draw("legend", [board.progress, board.baseline_us], () => [
    ...board.progress.map((trace, i) => toned(`s${i}`, `● ${trace.user_name}`)),
    toned("faint", board.baseline_us ? "- - baseline" : "")]);

  const finals = board.finals;
  $("finals").hidden = !finals;
  if (!finals) return;
  say("finals-facts", `One entry of each user, audited and then timed afresh in ${finals.rounds} rounds; ${moment(finals.time)}.`);
  draw("final-rows", [finals, board.published, user], () => [rankings(finals.rows, board, user)]);
  draw("final-failures", finals, () => !finals.failed.length ? [] : [
    element("h3", {}, "Entries that gave way"),
    table(["User", ">Submission", "In", "Verdict"],
          finals.failed.map(row => [row.user_name, String(row.submission_id), row.stage, toned("bad", row.verdict)]))]);
}

function status(submission) {
  if (submission.void !== null) return toned("notice", `void: ${submission.void}`);
  if (submission.done) return toned(submission.verdict === "pass" ? "good" : "bad", submission.verdict);
  return toned("notice", submission.queue_position ? `number ${submission.queue_position} in the queue` : "running");
}

function showSubmissions(submissions, isOpen) {
  const row = s => {
    const route = `user/submissions/${s.id}`;
    const actions = [action("Show", () => open(route))];
    if (isOpen && s.mode === "leaderboard" && s.score_us && !s.chosen)
      actions.push(action("Choose for finals", () => call(`${route}/choose`, { method: "POST" })));
    if (isOpen)
      actions.push(action("Delete", () => confirm(`Delete submission ${s.id}?`) && call(route, { method: "DELETE" })));
    return [String(s.id), s.file_name, s.mode, [status(s), s.chosen ? " · chosen" : ""], duration(s.score_us),
            moment(s.submission_time), actions];
  };
  draw("submissions", [submissions, isOpen], () => !submissions.length ? [] : [
    table([">Id", "File", "Mode", "Status", ">Score", "Sent", ""], submissions.map(row))]);
}

async function open(route) {
  state.opened = route;
  showDetail(await call(route));
  $("detail").scrollIntoView();
}

function showDetail(submission) {
  $("detail").hidden = !submission;
  if (!submission) return;
  say("detail-title", `Submission ${submission.id}: ${submission.file_name}`);
  say("report", submission.report ?? (submission.user_name ? `By ${submission.user_name}; seed ${submission.seed}` : "Not judged yet."));
  $("log-part").hidden = !submission.result?.log;
  say("log", submission.result?.log ?? "");
  say("source", submission.code);
}

function showContest(contest, problem, gpu, board, isOpen) {
  document.title = contest.name;
  say("name", contest.name);
  say("description", contest.description);
  const boards = contest.leaderboards.flatMap(each => each.gpu_types.map(type => [each.name, type]));
  draw("tabs", [boards, problem.name, gpu], () => boards.map(([name, type]) => {
    const tab = action(`${name} · ${type}`, () => Object.assign(state, { board: [name, type], offset: 0 }));
    tab.setAttribute("aria-current", name === problem.name && type === gpu);
    return tab;
  }));
  say("title", problem.description || problem.name);
  const deadline = !problem.deadline ? "No deadline" : `${isOpen ? "Closes" : "Closed"} ${moment(problem.deadline, { year: "numeric", timeZoneName: "short" })}`;
  say("facts", [deadline, `${board.queued_jobs} in the queue`,
                contest.stopped && "submissions are paused",
                problem.witnessed_on.includes(gpu) && "times are witnessed"].filter(Boolean).join(" · "));
  say("contract", problem.task.contract);
}

async function signedInUser() {
  try {
    return state.token ? await call("user") : null;
  } catch (error) {
    if (error.status !== 401 && error.status !== 400) throw error;
    setToken(null);
    state.complaint = "That token is not known here. Ask the organiser for one.";
    return null;
  }
}

async function refresh() {
  const turn = ++latestRefresh;
  try {
    const [contest, user] = await Promise.all([call("contest"), signedInUser()]);
    const problem = contest.leaderboards.find(each => each.name === state.board?.[0]) ?? contest.leaderboards[0];
    const gpu = problem.gpu_types.find(type => type === state.board?.[1]) ?? problem.gpu_types[0];
    const [board, submissions, detail] = await Promise.all([
      call(`boards/${problem.name}/${gpu}?offset=${state.offset}&limit=${PAGE_ROWS}&user=${state.plotted}`),
      user ? call(`user/submissions?leaderboard=${problem.name}&limit=100`) : [],
      state.opened && call(state.opened).catch(() => null)]);
    if (turn !== latestRefresh) return;
    state.board = [problem.name, gpu];
    const isOpen = !problem.deadline || contest.time < problem.deadline;
    showContest(contest, problem, gpu, board, isOpen);
    showBoard(board, user);
    $("sign-in").hidden = !!user;
    $("signed-in").hidden = $("own").hidden = !user;
    $("upload").hidden = !isOpen;
    say("user", user?.user_name ?? "");
    showSubmissions(submissions.filter(s => s.gpu === gpu), isOpen);
    showDetail(detail);
    say("trouble", user && user.ban !== null ? `You are banned. ${user.ban}` : state.complaint ?? "");
  } catch (error) {
    say("trouble", `The server does not answer: ${error.message}`);
  }
}

function setToken(token) {
  Object.assign(state, { token, opened: null, complaint: null });
  if (token) localStorage.setItem("podium-token", token);
  else localStorage.removeItem("podium-token");
}

$("sign-in").onsubmit = event => {
  event.preventDefault();
  setToken($("token").value.replace(/[^!-~]/g, ""));  // as pasted, and fit for a header
  $("token").value = "";
  refresh();
};
$("sign-out").onclick = () => attempt(() => setToken(null));
$("earlier").onclick = () => attempt(() => { state.offset -= PAGE_ROWS; });
$("later").onclick = () => attempt(() => { state.offset += PAGE_ROWS; });
$("upload").onsubmit = event => {
  event.preventDefault();
  attempt(async () => {
    const body = new FormData();
    body.append("file", $("file").files[0]);
    const reply = await call(`submission/${state.board.join("/")}/${$("mode").value}`, { method: "POST", body });
    say("outcome", `Submission ${reply.details.id} was accepted.`);
    $("file").value = "";  // a browser will not send a chosen file again once it is edited
  });
};

(async function keepFresh() {
  if (!document.hidden || !state.board) await refresh();
  setTimeout(keepFresh, PERIOD_MS);
})();
