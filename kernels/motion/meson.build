plugin_kernels += files(
  'flow_arrows.cl',
  'flow_wheel.cl',
  'interpolate.cl',
  'interpolate_plan.cl',
  'motion_change.cl',
  'motion_outline.cl',
  'move.cl',
  'plan_planes.cl',
  'stabilize.cl',
)
