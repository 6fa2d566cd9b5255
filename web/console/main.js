// Starts the console.
import { guardDoublePresses } from "../shell/double-press.js";
import { mountHeader } from "./header.js";
import { startRouter } from "./router.js";
import { auditScreen } from "./screens/audit.js";
import { bansScreen } from "./screens/bans.js";
import { historyScreen } from "./screens/history.js";
import { matchScreen } from "./screens/match.js";
import { noticeScreen } from "./screens/notice.js";
import { outageScreen } from "./screens/outage.js";
import { overviewScreen } from "./screens/overview.js";
import { playerScreen } from "./screens/player.js";
import { reportsScreen } from "./screens/reports.js";
import { searchScreen } from "./screens/search.js";
import { staffScreen } from "./screens/staff.js";
import { startSession } from "./session.js";

guardDoublePresses();
mountHeader();
startRouter([
  [/^$/, overviewScreen],
  [/^\/search$/, searchScreen],
  [/^\/players\/([^/]+)$/, playerScreen],
  [/^\/players\/([^/]+)\/matches$/, historyScreen],
  [/^\/matches\/([^/]+)$/, matchScreen],
  [/^\/reports$/, reportsScreen],
  [/^\/bans$/, bansScreen],
  [/^\/outage$/, outageScreen],
  [/^\/notice$/, noticeScreen],
  [/^\/staff$/, staffScreen],
  [/^\/audit$/, auditScreen],
]);
startSession();
