# Prints the routes that Action Pack makes of a routes file, as JSON: ruby rails_routes.rb config/routes.rb
# The application is not loaded. Its constants, such as engines and constraints, are stand-ins.
require "json"
require "active_support/all"
require "action_dispatch"
require "action_controller"

ROUTES = ActionDispatch::Routing::RouteSet.new

class StandIn < Module
  def const_missing(_name) = StandIn.new
  def method_missing(*) = self
  def call(*) = nil
  def matches?(*) = true
  def routes = ROUTES
end

def Object.const_missing(_name) = StandIn.new
def require_relative(*) = nil
Object.send(:remove_const, :Rails) if Object.const_defined?(:Rails)
load File.expand_path(ARGV[0])

rows = ROUTES.routes.flat_map do |route|
  controller = route.defaults[:controller]
  file = controller && "app/controllers/#{controller}_controller.rb"
  path = route.path.spec.to_s.delete_suffix("(.:format)")
  (route.verb.presence || "ANY").split("|").map { |method| { method:, path:, own: route.path.anchored, file: } }
end
puts "\n#{rows.to_json}"
