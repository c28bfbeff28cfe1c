# frozen_string_literal: true

module PatchproofProbe
  # Listens to the object through which test-unit tells its runners what happens.
  module TestUnitMediator
    def run(*)
      report = Report.claim
      return super unless report

      report.cut_short = true if Loading.exited?($!)
      TestUnitMediator.narrow(@suite) if ONLY
      faults = nil
      add_listener(::Test::Unit::TestCase::STARTED_OBJECT) { faults = [] }
      add_listener(::Test::Unit::TestResult::FAULT) do |fault|
        if faults then faults << fault
        elsif fault.critical? then report.load_failure(nil, fault.message)
        end
      end
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        TestUnitMediator.record(report, test, faults || [])
        faults = nil
      end
      super.tap { report.close(true) }
    end

    # Removes the classes that are not wanted from a suite and those within it. An empty one would still run its `startup`.
    def self.narrow(suite)
      suites, tests = suite.tests.partition { |test| test.respond_to?(:tests) }
      wanted = tests.group_by(&:class).select do |owner, own|
        PatchproofProbe.wanted_class?(owner, own.map { |test| location(test)&.first })
      end
      suites.each { |inner| narrow(inner) }
      suite.tests.select! { |test| test.respond_to?(:tests) ? test.tests.any? : wanted.key?(test.class) }
    end

    def self.location(test)
      test[:source_location] || test.method(test.method_name).source_location
    end

    def self.record(report, test, faults)
      skips, others = faults.partition { |fault| fault.class.name.match?(/::(Omission|Pending)\z/) }
      failure = others.find(&:critical?)
      status = failure ? "failed" : (skips.empty? ? "passed" : "skipped")
      file, line = location(test)
      name = test.local_name.sub(/\Atest: /, "")
      report.test([test.class.name, name], file, [line.to_i], status, failure&.message)
    end
  end
end
