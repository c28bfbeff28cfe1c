# frozen_string_literal: true

module PatchproofProbe
  # Adds a reporter after the plugins have had their turn, since some replace all the reporters that they find.
  module MinitestPlugins
    # Loading the plugins clears `$!`.
    def run(*)
      Report.current.cut_short = true if Loading.exited?($!)
      super
    end

    def init_plugins(*)
      super.tap do
        report = reporter && Report.claim
        reporter.reporters << MinitestReporter.new(report) if report
        ::Minitest::Runnable.runnables.select! { |suite| patchproof_wanted?(suite) } if report && ONLY
      end
    end

    private

    def patchproof_wanted?(suite)
      files = suite.public_instance_methods.grep(/\Atest_/).map { |name| suite.instance_method(name).source_location&.first }
      PatchproofProbe.wanted_class?(suite, files)
    end
  end

  # Has the methods of Minitest::AbstractReporter, which does not exist yet when this file is loaded.
  class MinitestReporter
    attr_accessor :io

    def initialize(report)
      @report = report
      @started = []
      @finished = []
    end

    def start; end

    def prerecord(_suite, name)
      @started << name
    end

    def record(result)
      @finished << result.name
      # Before Minitest 5.11, a result is the test itself.
      suite = result.respond_to?(:klass) ? result.klass : result.class.name
      file, line = result.respond_to?(:source_location) ? result.source_location : result.method(result.name).source_location
      failure = result.failures.find { |one| !one.is_a?(::Minitest::Skip) }
      status = failure ? "failed" : (result.skipped? ? "skipped" : "passed")
      @report.test([suite, title(result.name.to_s, file, line)], home(suite, file), [line.to_i], status, failure&.message)
    end

    # Minitest also reports after an interrupt, which leaves a test without its result.
    def report
      @report.close(@finished.size >= @started.size)
    end

    def passed?
      true
    end

    private

    # The title as it is written. A spec's method holds a number that changes when a test is added above it, and Rails
    # makes `test_adds_up` of `test "adds up"`.
    def title(name, file, line)
      return name.sub(/\Atest_\d{4,}_/, "") if name.match?(/\Atest_\d{4,}_/)

      @sources ||= Hash.new { |known, path| known[path] = File.read(path, encoding: "UTF-8").scrub.lines }
      written = @sources[File.expand_path(file, ROOT)][line - 1][/\A\s*test[ (]+(["'])(.*?)\1/, 2]
      written && name == "test_#{written.gsub(/\s+/, "_")}" ? written : name
    rescue StandardError
      name
    end

    # A test from a shared module belongs to the file of the class that includes it.
    def home(suite, file)
      return file if PatchproofProbe.test_file?(file)

      Object.const_source_location(suite)&.first || file
    rescue StandardError
      file
    end
  end
end
