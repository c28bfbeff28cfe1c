# frozen_string_literal: true

# Loaded into every Ruby process of a test command, and silent in those that run no tests. It requires no library, not
# even JSON, since that would choose a gem's version before Bundler does.
return if ENV.key?("PATCHPROOF_RUNNER")

require_relative "patchproof/report"
require_relative "patchproof/loading"
require_relative "patchproof/minitest"
require_relative "patchproof/rspec"
require_relative "patchproof/test_unit"

module PatchproofProbe
  # Part of a suite would miss SimpleCov's minimum.
  module NoCoverageThreshold
    def result_exit_status(*)
      0
    end
  end

  # By the name of a framework's class or module, what to do once it exists.
  HOOKS = {
    "Minitest" => ->(target) { target.singleton_class.prepend(MinitestPlugins) },
    "RSpec::Core::Configuration" => ->(target) { target.prepend(RSpecConfiguration) },
    "RSpec::Core::Reporter" => ->(target) { target.prepend(RSpecReporter) },
    "RSpec::Core::World" => ->(target) { target.prepend(RSpecWorld) if ONLY },
    "SimpleCov" => ->(target) { target.singleton_class.prepend(NoCoverageThreshold) if ONLY },
    "Test::Unit::UI::TestRunnerMediator" => ->(target) { target.prepend(TestUnitMediator) }
  }.freeze

  # A class may define `name` to mean something else.
  module_name = Module.instance_method(:name)
  attach = ->(target) { HOOKS[module_name.bind(target).call]&.call(target) }
  # Ruby loads what its command line requires before what RUBYOPT does.
  ObjectSpace.each_object(Module, &attach) if defined?(::Minitest) || defined?(::RSpec) || defined?(::Test)
  TracePoint.new(:class) { |event| attach.call(event.self) }.enable

  Loading.watch
end
