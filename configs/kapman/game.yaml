# Written by `rewarderd learn`.
id: kapman-v0
credit: {author: Thomas Gallinari and others, licence: GPL-2.0-or-later}
goal: Eat the pills, and avoid the ghosts.
screen: [640, 480]
fps: 25

launch:
  command: [sh, -c, '"$0" -use_titlebar no & sleep 0.2; exec dbus-run-session "$@"', matchbox-window-manager, kapman]
  max_fps: 64
  packages: [kapman, matchbox-window-manager, dbus-daemon]

actions:
  keys: [Left, Right, Up, Down, space, Control_L, z, x, Left+space, Right+space, Up+space, Down+space]

values:
  score: {box: [397, 460, 91, 13], samples: score, rises: true, starts_at: 0}
  lives: {box: [520, 460, 26, 13]}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [166, 43]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 0.27}, {key: Down, hold: 0.1}, {wait: 0.3}]
  timeout: 31
